"""Finds a formula for a CSV file's last column, from its others:  python regression.py data.csv"""

import csv
import sys

import numpy as np

import islands

SETTINGS = {"stop.seconds": 30}


def problem_in(file):
    with open(file, encoding="utf-8-sig", newline="") as lines:
        header, *rows = filter(None, csv.reader(lines))
    *inputs, target = (name.strip() for name in header)
    # Six rows in ten train, two choose the champion, and two test it.
    shuffled = np.random.default_rng(0).permutation(np.array(rows, float))
    parts = np.split(shuffled, [len(rows) * 6 // 10, len(rows) * 8 // 10])
    data = dict(zip(("training", "validation", "test"), (part.T for part in parts), strict=True))

    def error(rule, rng, stage):
        *columns, truth = data[stage]
        return np.sqrt(np.mean((rule(*columns) - truth) ** 2))

    return islands.FromFunction(error, inputs, {"rmse": "min"}, outputs={target: (-np.inf, np.inf)})


if __name__ == "__main__":
    run = islands.run(SETTINGS, environment=problem_in(sys.argv[1]))
    print(islands.show(run))
    print("RMSE on the test rows:", run.summary["test"]["champion"]["mean"])
