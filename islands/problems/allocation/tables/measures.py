"""Telling measurements from failure markers, and turning any measure of quality into an error."""

from functools import partial

import numpy as np
import pyarrow.compute as pc

from islands.problems.allocation.tables.columns import negated, unit_of
from islands.problems.allocation.tables.formats import Layout
from islands.problems.allocation.tables.raw import RawTable, key, mask

_LARGEST = (2.0**31, 2.0**32, 2.0**63)  # of whole-number types; those of floats are above 3.4e38
_TURNED = "a negated loss, with its sign turned"
_NINES = [10.0**digits - 1 for digits in range(3, 13)]


def markers(values: np.ndarray, signed: bool) -> np.ndarray:
    """Values that programs write in place of a result. `signed` measures may be truly negative."""
    size = np.abs(values)
    found = (size >= 3.4e38) | (size == 2.15e9)  # the second is 2**31 as a spreadsheet shows it
    for largest in _LARGEST:
        found |= np.abs(size - largest) <= largest * 2e-6
    nines = np.isin(size, _NINES)
    rest = size[~found & ~nines & ~np.isnan(size)]
    if rest.size:
        found |= nines & (size > 100 * rest.max())
    negative = ~found & (values < 0)
    if not signed and len(kinds := np.unique(values[negative])) == 1 and kinds[0] == round(kinds[0]):
        found |= negative  # such as -1
    return found


def as_error(
    raw: RawTable, layout: Layout, values: np.ndarray, datasets: np.ndarray, solved: np.ndarray
) -> tuple[np.ndarray, str]:
    """The error of each row, and how it was got. `values` is NaN in the rows that have none."""
    higher, column = layout.quality == "accuracy", layout.roles[str(layout.quality)]
    name, refuse = raw.names[column], partial(raw.refuse, column)
    low, high = np.nanmin(values), np.nanmax(values)
    if negated(name) and high <= 0:
        return -values, _TURNED
    if negated(name) and higher:
        refuse(values > 0, f"is above 0, which a negated loss cannot be; write error={name}")
    percent = unit_of(name) == "%"
    signs = mask(pc.ends_with(raw.text(column), "%"))
    if signs.any():  # those cells are fractions by now
        refuse(~signs & (values > (0 if percent else 1)), "lacks the % that other cells have")
        percent = False
    if layout.format == "aslib" and (low < 0 or (higher and high > 1)):
        costs = -values if higher else values
        best = np.full(datasets.max() + 1, np.nan)
        np.fmin.at(best, datasets[solved], costs[solved])
        return costs - best[datasets], "distance from the best value on the same data set"
    if not higher:
        refuse(values < 0, "is negative, which an error cannot be")
        if percent or key(name) == "errorrate":
            refuse(values > 100, "is above 100%; empty the cell if it marks a failed run")
        return (_tidy(values / 100), "per cent, divided by 100") if percent else (values, "as it is")
    if layout.format == "scikit-learn" and high <= 1:
        if low < 0 and high <= 0 and "r2" not in key(name):
            return -values, _TURNED
        return _tidy(1 - values), "1 - score"
    refuse((values < 0) | (values > 100), "is neither between 0 and 1 nor a percentage")
    if not percent and high > 1 and ((values > 0) & (values <= 1)).any():
        advice = "If all are per cent, end the column's name with %"
        refuse(values > 1, f"is above 1, while others are below: fractions or per cent? {advice}")
    if percent or high > 1:
        return _tidy(1 - values / 100), "1 - accuracy / 100"
    return _tidy(1 - values), "1 - accuracy"


def _tidy(values: np.ndarray) -> np.ndarray:
    """Without the float dust of a conversion, so that 1 - 0.9 is the 0.1 of a table of errors."""
    return np.round(values, 14)
