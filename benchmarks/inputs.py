"""Generated inputs: pools of rules, result tables and an ant's trail."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from islands.evaluators.spaces import Spaces
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import GOOD, rule_dtype

SANTA_FE = Path(__file__).parents[2] / "shared" / "data" / "santafe_trail.txt"


def random_rules(spaces: Spaces, count: int) -> np.ndarray:
    """Different GOOD rules, each asking about two thirds of the judgments."""
    rng, codec, drawn = np.random.default_rng(0), Codec(spaces), 2 * count
    conditions = rng.integers(spaces.results, size=(drawn, len(spaces.results)), dtype=np.int16)
    conditions[rng.random(conditions.shape) < 1 / 3] = ABSENT
    rules = np.zeros(drawn, rule_dtype(codec.words))
    rules["key"] = codec.encode(conditions, rng.integers(len(spaces.actions), size=drawn))
    rules["count"][:, GOOD], rules["fitness"][:, GOOD] = rng.geometric(0.2, drawn), rng.uniform(0, 15, drawn)
    rules = _distinct(rules[(conditions != ABSENT).any(axis=1)])
    assert len(rules) >= count, "the tile-world has too few rules"
    return rules[:count]


def resized(good: np.ndarray, spaces: Spaces, count: int) -> np.ndarray:
    """`count` of these rules. Where they are too few, copies with one judgment redrawn make up the rest."""
    rng, codec = np.random.default_rng(0), Codec(spaces)
    rules = rng.permutation(good)
    while len(rules) < count:
        copies = rules[rng.integers(len(rules), size=count)]
        conditions, actions = codec.decode(copies["key"])
        asked = rng.integers(len(spaces.results), size=count)
        conditions[np.arange(count), asked] = rng.integers(np.array(spaces.results)[asked])
        copies["key"] = codec.encode(conditions, actions)
        rules = _distinct(np.concatenate([rules, copies]))
    return rules[:count]


def _distinct(rules: np.ndarray) -> np.ndarray:
    return rules[np.sort(np.unique(rules["key"][:, 0], return_index=True)[1])]  # tile-world keys are one word


def result_table(folder: Path, rows: int) -> Path:
    """A CSV file of 50 data sets by 10 models."""
    rng, path = np.random.default_rng(0), folder / f"table-{rows}.csv"
    dataset, model = rng.integers(50, size=rows), rng.integers(10, size=rows)
    columns = {
        "dataset": pa.array([f"data-{at}" for at in range(50)]).take(dataset),
        "model": pa.array([f"model-{at}" for at in range(10)]).take(model),
        "error": (rng.uniform(0.05, 0.4, (50, 10))[dataset, model] * rng.uniform(0.8, 1.2, rows)).round(5),
        "time": (rng.lognormal(0, 1.5, (50, 10))[dataset, model] * rng.uniform(0.5, 2, rows)).round(5),
    }
    pyarrow.csv.write_csv(pa.table(columns), path)
    return path


def trail(folder: Path) -> Path:
    """The Santa Fe trail or, where that is absent, a broken trail of the same size."""
    if SANTA_FE.exists():
        return SANTA_FE
    rng, cells, place, step = np.random.default_rng(0), np.full((32, 32), "."), 0j, 1 + 0j
    while (cells.flat[1:] == "#").sum() < 89:
        place += step
        if rng.random() < 0.65:
            cells[int(place.imag) % 32, int(place.real) % 32] = "#"
        step *= rng.choice([1, 1j, -1j], p=[0.84, 0.08, 0.08])
    cells[0, 0], path = "S", folder / "generated_trail.txt"
    path.write_text("\n".join(map("".join, cells)))
    return path
