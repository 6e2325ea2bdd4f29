"""A user's module that has the name of one of our folders."""

import evaluators
import islands


class Mine(islands.Environment):
    judgments, actions, steps = {"light": ("red", "green")}, ("stop", "go"), 10

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.light = self.randint(2)

    def act(self, agent, action):
        return evaluators.reward(self.light, action)
