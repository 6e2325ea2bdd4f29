"""Adds an operator to score trees:  python own_primitive.py"""

import numpy as np

import islands


@islands.primitive(notation="|{0}, {1}|", latex=r"\sqrt{{({0})^2 + ({1})^2}}")
def distance(x, y):
    return np.sqrt(x * x + y * y)


class Target(islands.Environment):
    """Is the point inside the circle?"""

    measurements, actions, steps = ("x", "y"), ("inside", "outside"), 20

    def observe(self, agent, judgments, measurements):
        measurements[0] = x = 2 * self.random() - 1
        measurements[1] = y = 2 * self.random() - 1
        self.outside = x * x + y * y > 0.64

    def act(self, agent, action):
        return action == self.outside


SETTINGS = {"generations": 30, "representation": "score-tree", "tree.operators": ["ADD", "SUB", distance]}

if __name__ == "__main__":
    print(islands.show(islands.run(SETTINGS | {"tree.max_nodes": 7}, environment=Target)))
