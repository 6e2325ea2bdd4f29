"""The study's controllers on worlds that nothing was trained or tuned on.

islands sweep tileworld-study --out DIR
python benchmarks/transfer.py DIR
"""

import sys
import tempfile
from pathlib import Path

from scipy import stats

import islands

ROOMS = "\n".join(
    "".join("#" if ((r == 10) != (c == 10) and (r + c) % 5 < 2) or r == c == 10 else "." for c in range(21))
    for r in range(21)
)
CONTROLLERS = [
    ("tileworld", "champion"),
    ("tileworld", "rules-tuned"),
    ("tileworld", "rules-compact"),
]


def main(folder):
    sweep, rooms = islands.load(folder), Path(tempfile.mkdtemp(), "rooms.txt")
    rooms.write_text(ROOMS)
    worlds = {
        "four rooms, 21 x 21": {"map": str(rooms)},
        "22 x 22, 50 random obstacles": {"width": 22, "obstacles": 50},
        "14 x 14, 10 tiles, 1 agent": {"width": 14, "tiles": 10, "holes": 10, "agents": 1},
        "50 x 50, 120 tiles, 10 agents": {"width": 50, "tiles": 120, "holes": 120, "agents": 10},
    }
    seeds = sorted(set(sweep.runs["seed"].to_pylist()))
    print("| World | " + " | ".join(f"{condition} `{name}`" for condition, name in CONTROLLERS) + " |")
    print("|---|" + "--:|" * len(CONTROLLERS))
    for world, problem in worlds.items():
        cells, changes = [], {"problem": problem, "test.episodes": 50}
        for condition, name in CONTROLLERS:
            means = [
                islands.evaluate(sweep.run(condition, seed).folder, name, changes)["test"][name]["mean"]
                for seed in seeds
            ]
            low, high = stats.ttest_1samp(means, 0).confidence_interval()
            cells.append(f"{(low + high) / 2:.1f} ± {(high - low) / 2:.1f}")
        print(f"| {world} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
