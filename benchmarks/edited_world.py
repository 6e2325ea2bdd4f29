"""A user's short environment. The benchmark edits `LENGTH` between two runs."""

import islands

LENGTH = 9


class Corridor(islands.Environment):
    judgments = {"goal": ("left", "right")}
    actions = ("left", "right")
    steps = 100

    def __init__(self):
        self.place, self.goal = 0, 1

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.goal > self.place

    def act(self, agent, action):
        self.place = min(LENGTH, max(0, self.place + 2 * action - 1))
        if self.place != self.goal:
            return 0.0
        self.goal = self.randint(LENGTH)
        return 1.0
