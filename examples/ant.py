"""An ant learns to follow a broken trail of food:  python ant.py, or `ant.evolve(FILE, "decision-tree")`

In the file, `#` is food, `.` is bare ground and `S` is the start, facing east. The edges wrap.
"""

import numpy as np

import islands

MOVE, LEFT, RIGHT = range(3)
STEPS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])  # east, south, west, north


def read_trail(path):
    with open(path, encoding="utf-8-sig") as file:
        lines = [(number, "".join(line.upper().split())) for number, line in enumerate(file, 1)]
    rows = [row for _, row in lines if row]
    for number, row in lines:
        if row and (len(row) != len(rows[0]) or set(row) - set("#.S")):
            raise islands.InputError(f"{path}, line {number}: rows must be equally long, of # . and S only")
    if "".join(rows).count("S") != 1:
        raise islands.InputError(f"{path} must have exactly one S")
    return np.array([list(row) for row in rows])


class Ant(islands.Environment):
    judgments = {"food ahead": ("no", "yes")}
    actions = ("move", "left", "right")
    objectives = {"food": "max"}

    def __init__(self, trail, steps=600):
        cells = read_trail(trail)
        self.steps = steps
        self.food = cells == "#"  # every episode starts from what is set here
        self.left = int(self.food.sum())
        self.row, self.column = np.argwhere(cells == "S")[0]
        self.heading = 0

    def ahead(self):
        down, across = STEPS[self.heading]
        height, width = self.food.shape
        return (self.row + down) % height, (self.column + across) % width

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.food[self.ahead()]

    def act(self, agent, action):
        if action != MOVE:
            self.heading = (self.heading + (1 if action == RIGHT else 3)) % 4
            return 0
        self.row, self.column = self.ahead()
        if not self.food[self.row, self.column]:
            return 0
        self.food[self.row, self.column] = False
        self.left -= 1
        self.done = self.left == 0
        return 1


def evolve(trail, representation="gnp", seed=0, **options):
    ant = Ant(trail)
    settings = {
        "representation": representation,
        "generations": 199,
        "islands": {"count": 2, "population": 500},
        "stop.target": ant.left,
        # Nothing here is random, so one episode tells all.
        **{f"{stage}.episodes": 1 for stage in ("training", "validation", "test")},
        "gnp": {"subnodes": 1, "judgment_nodes": 8, "processing_nodes": 12, "mutation_rate": 0.1},
        "tree": {"max_nodes": 31, "subtree_mutation_rate": 0.6, "mutation_rate": 0.05},
        "selection": {"tournament": 3},
        "migration.interval": 50,
        "rules.enabled": False,
    }
    return islands.run(settings, environment=ant, seed=seed, **options)


if __name__ == "__main__":
    summary = evolve(input("Trail file: ")).summary
    print(f"{summary['test']['champion']['mean']:.0f} eaten, after {summary['evaluations']:,} evaluations")
