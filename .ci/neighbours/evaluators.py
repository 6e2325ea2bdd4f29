"""A user's module that has the name of one of our folders."""


def reward(light, action):
    return 7.0 * (light == action)
