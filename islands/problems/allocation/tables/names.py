"""The data set and the model of each row. Unlike things must not share a name."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.problems.allocation.tables.arff import unquote
from islands.problems.allocation.tables.formats import ESTIMATOR, Layout
from islands.problems.allocation.tables.raw import RawTable, key, mask

# Only formats without a missing value of their own need these. "none" and "null" can be models.
_NO_NAME = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "\\N"]
_WEKA_LEARNER = re.compile(r"""(?<!\w)-[BMPW]\s+[\\"']*(?:\w+\.){2,}([A-Z]\w*)""")
_PYTHON_CLASS = re.compile(r"\b(?!RandomState)([A-Z]\w*)\(")


def renamed(names: pa.Array, rename: Callable[[str], str]) -> pa.Array:
    """Applies `rename` once to each distinct name."""
    coded = names.dictionary_encode()
    return pa.array([rename(name) for name in coded.dictionary.to_pylist()], pa.string()).take(coded.indices)


def unnamed(raw: RawTable, cells: pa.Array) -> np.ndarray:
    return mask(pc.is_in(cells, pa.array(["", "?", *(_NO_NAME if raw.untyped else ())], cells.type)))


def dataset_names(raw: RawTable, layout: Layout, file_name: str) -> pa.Array:
    column = layout.roles.get("dataset")
    names = pa.repeat(file_name, len(raw)) if column is None else _names(raw, column)
    if layout.format == "scikit-learn" and (resources := raw.find("n_resources")) is not None:
        layout.notes.append("each round of successive halving counts as a data set")
        return _followed(names, renamed(raw.text(resources), " (n_resources={})".format))
    return names


def model_names(raw: RawTable, layout: Layout) -> pa.Array:
    """A wrapper is named with what it wraps, as Bagging(J48)."""
    column = layout.roles["model"]
    names = _names(raw, column)
    if layout.format == "scikit-learn":
        for i, name in enumerate(raw.names):
            if name.startswith(f"{raw.names[column]}__"):  # the grid may set the wrapped estimator
                wrapped = renamed(raw.text(i), lambda text: text if re.match(ESTIMATOR, text) else "")
                names = _followed(names, wrapped)
        return renamed(names, _estimator)
    if key(raw.names[column]) == "keyscheme":
        short = renamed(names, lambda name: name.rpartition(".")[2])
        if len(pc.unique(short)) == len(pc.unique(names)):  # two packages may have a class of one name
            names = short
    if key(raw.names[column]) in ("keyscheme", "agenttype") and "parameters" in layout.roles:
        options = raw.text(layout.roles["parameters"])
        return _followed(names, renamed(options, lambda text: _inside(_WEKA_LEARNER, text)))
    return names


def _names(raw: RawTable, column: int) -> pa.Array:
    return renamed(raw.text(column), lambda name: " ".join(unquote(name).split()))


def _followed(names: pa.Array, endings: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(names, endings, "")


def _inside(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.findall(text)
    return f"({', '.join(found)})" if found else ""


def _estimator(text: str) -> str:
    found = re.match(ESTIMATOR, text)
    return found[1] + _inside(_PYTHON_CLASS, text[len(found[1]) :]) if found else text
