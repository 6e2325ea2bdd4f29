"""From one file's cells to its usable rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.columns import TIME_UNITS, negated
from islands.problems.allocation.tables.formats import Layout
from islands.problems.allocation.tables.measures import as_error, markers, refuse
from islands.problems.allocation.tables.names import dataset_names, model_names, unnamed
from islands.problems.allocation.tables.numbers import LOOKS_NUMERIC, read_numbers
from islands.problems.allocation.tables.result import LeftOut, ResultTable
from islands.problems.allocation.tables.sheet import Sheet, mask

_SUMMARY = r"(?i)^(grand )?(totals?|sum|mean|average|avg|median):?$"
_GOOD_STATUS = r"(?i)^(ok|success(ful)?|succeeded|done|finished|completed?|solved|passed|\??)$"
_BAD_STATUS = r"(?i)^(fail|error|crash|timeout|timed.?out|memout|oom|killed|abort|cancel|running|pending)"
_TIMED_OUT, _UNFINISHED = r"(?i)^timed?.?out", r"(?i)^(running|pending)"
_LONGEST_CUTOFF = 1e6


class _Sieve:
    """Leaves rows out, each for the first reason that applies to it."""

    def __init__(self, sheet: Sheet, left_out: list[LeftOut]) -> None:
        self.sheet, self.left_out = sheet, left_out
        self.keep = np.ones(len(sheet), bool)
        self.charged: list[LeftOut] = []
        self.failed = np.zeros(len(sheet), bool)  # and kept

    def fail(self, rows: np.ndarray, reason: str, timed: np.ndarray) -> None:
        """A failed run stays where its time is known."""
        self.drop(rows & ~timed, reason)
        rows = rows & self.keep & ~self.failed
        if rows.any():
            self.charged.append(LeftOut(reason, int(rows.sum()), self.sheet.where(rows.argmax()), True))
            self.failed |= rows

    def drop(self, rows: np.ndarray, reason: str, failed: bool = True) -> None:
        rows = rows & self.keep
        if rows.any():
            self.left_out.append(LeftOut(reason, int(rows.sum()), self.sheet.where(rows.argmax()), failed))
            self.keep &= ~rows

    def rest(self) -> "_Sieve":
        """A sieve over the rows that are left, so that the others' cells need not make sense."""
        if self.keep.all():
            return self
        columns = [column.filter(self.keep) for column in self.sheet.columns]
        return _Sieve(replace(self.sheet, columns=columns, lines=self.sheet.lines[self.keep]), self.left_out)


def usable_rows(sheet: Sheet, layout: Layout, file_name: str) -> ResultTable:
    """Its rows have one more column, `failed`. The errors of those rows are yet to be settled."""
    roles, quality = layout.roles, layout.quality
    sieve = _Sieve(sheet, [])
    _drop_non_runs(sieve, roles)
    sieve = sieve.rest()
    sheet = sieve.sheet
    values, time = _measurements(sieve, layout)
    keep, solved = sieve.keep, sieve.keep & ~sieve.failed

    datasets = dataset_names(sheet, layout, file_name)
    error, how = np.full(len(sheet), np.nan), "the time, as a share of the longest; 1 for a failed run"
    if quality and solved.any():
        codes = datasets.dictionary_encode().indices.to_numpy()
        error, how = as_error(sheet, roles[quality], values, quality != "error", layout.format, codes, solved)
    unit = "not measured"
    if (column := roles.get("time")) is not None:
        refuse(sheet, column, time < 0, "is negative, which a time cannot be")
        unit = "seconds" if pa.types.is_duration(sheet.columns[column].type) else layout.time_unit
        if layout.format == "pikater" and unit == "milliseconds":
            why = "is not whole milliseconds, as Pikater's are; remove thousands marks, or give time_unit"
            refuse(sheet, column, time % 1 > 0, why)
        _, times, over = TIME_UNITS[unit]
        time = time * times / over
    # Adding zero turns -0.0 into 0.0, which hashes differently.
    rows = {
        "dataset": datasets,
        "model": model_names(sheet, layout),
        "error": error + 0.0,
        "time": time + 0.0,
    }
    if "parameters" in roles and not pa.types.is_nested(sheet.columns[roles["parameters"]].type):
        rows["parameters"] = sheet.text(roles["parameters"]).cast(pa.string())
    rows["failed"] = sieve.failed
    columns = {"dataset": "(the file's name)"} | {role: sheet.names[i] for role, i in roles.items()}
    return ResultTable(
        rows=pa.table(rows) if keep.all() else pa.table(rows).filter(keep),
        source=sheet.source,
        format=layout.format,
        columns=columns,
        units={"error": how, "time": unit},
        left_out=sieve.left_out,
        charged=sieve.charged,
        unmeasured="error" if not quality else "time" if column is None else None,
        notes=layout.notes,
        metadata=sheet.metadata,
    )


def _measurements(sieve: _Sieve, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each row's measure of quality and its time, NaN where it has none. Finds the failed runs."""
    sheet, roles, quality = sieve.sheet, layout.roles, layout.quality
    status = sheet.text(roles["status"]) if "status" in roles else None
    bad = ~_says(sheet, status, _GOOD_STATUS) if status is not None else np.zeros(len(sheet), bool)
    measured = {role: roles[role] for role in (quality, "time") if role and role in roles}
    # A failed run's cells need not make sense. Only ASlib says what quality such a run reached.
    columns = list(sheet.columns)
    for role, column in measured.items() if bad.any() else ():
        junk = bad
        if role == "time" or layout.format == "aslib":
            junk = bad & ~_says(sheet, sheet.text(column), LOOKS_NUMERIC)
        columns[column] = pc.if_else(junk, None, columns[column])
    numbers = read_numbers(replace(sheet, columns=columns), list(measured.values()))
    values = dict(zip(measured, numbers, strict=True))
    marked = {
        role: markers(values[role], role != "time" and _signed(layout, sheet.names[column]))
        for role, column in measured.items()
    }
    time, timed = values.get("time", np.zeros(len(sheet))), ~_says(sheet, status, _UNFINISHED)
    if "time" in values:
        timed_out = _says(sheet, status, _TIMED_OUT)
        marked["time"] &= ~(timed_out & (time > 0) & (time < _LONGEST_CUTOFF))  # 999 can be a true cutoff
        time = np.where(marked["time"], np.nan, time)
        time = np.where(timed_out & ~(time > 0), layout.cutoff, time)
        timed &= time > 0  # programs write 0 for a failed run that they did not time
    if bad.any():
        _fail_by_status(sieve, layout, bad, timed)
    for role, column in measured.items():
        sieve.fail(marked[role], f"failure marker in {sheet.names[column]}", timed)
        sieve.fail(np.isnan(values[role]), f"no value in {sheet.names[column]}", timed)
    scores = np.where(marked[quality], np.nan, values[quality]) if quality else np.zeros(len(sheet))
    if quality and layout.format == "scikit-learn":
        sieve.fail(unscored := _unscored(sheet, scores), "the fit failed (error_score)", timed)
        scores[unscored] = np.nan
    return np.where(sieve.keep, scores, np.nan), np.where(sieve.keep, time, np.nan)


def _says(sheet: Sheet, cells: pa.Array | None, pattern: str) -> np.ndarray:
    return np.zeros(len(sheet), bool) if cells is None else mask(pc.match_substring_regex(cells, pattern))


def _signed(layout: Layout, name: str) -> bool:
    return layout.format in ("scikit-learn", "aslib") or negated(name)


def _drop_non_runs(sieve: _Sieve, roles: dict[str, int]) -> None:
    sheet = sieve.sheet
    names = {roles[role]: sheet.text(roles[role]) for role in ("dataset", "model") if role in roles}
    again = [mask(pc.equal(pc.utf8_trim(text, "\ufeff"), sheet.names[i])) for i, text in names.items()]
    sieve.drop(np.logical_and.reduce(again), "the header again", failed=False)
    empty = {i: unnamed(sheet, text) for i, text in names.items()}
    nameless = np.logical_or.reduce(list(empty.values()))
    if not nameless.any():
        return
    measured = [roles[role] for role in ("error", "accuracy", "time") if role in roles]
    blank = np.logical_and.reduce([mask(pc.equal(sheet.text(i), "")) for i in measured])
    sieve.drop(nameless & blank, "a note or an empty row", failed=False)
    totals = [mask(pc.match_substring_regex(sheet.text(i), _SUMMARY)) for i in {0, *names}]
    sieve.drop(nameless & np.logical_or.reduce(totals), "a total or a mean", failed=False)
    for i, rows in empty.items():
        if (rows := rows & sieve.keep).any():
            written = names[i][rows.argmax()].as_py()
            what = f"is missing ({written!r})" if written else "is empty"
            raise InputError(f"{sheet.where(rows.argmax())}: {sheet.names[i]!r} {what}; name it in every row")


def _fail_by_status(sieve: _Sieve, layout: Layout, bad: np.ndarray, timed: np.ndarray) -> None:
    sheet, column = sieve.sheet, layout.roles["status"]
    status = sheet.text(column)
    if layout.format != "aslib":
        unknown = bad & ~_says(sheet, status, _BAD_STATUS)
        refuse(sheet, column, unknown, "says neither 'ok' nor 'failed'; correct it, or rename the column")
    words = pc.utf8_lower(pc.replace_substring_regex(status, r"(?s)^(\w+).*", r"\1"))
    for word in pc.unique(words.filter(bad)).to_pylist()[:20]:
        sieve.fail(mask(pc.equal(words, word)) & bad, f"{sheet.names[column]} is {word}", timed)
    sieve.fail(bad, f"{sheet.names[column]} is not ok", timed)


def _unscored(sheet: Sheet, scores: np.ndarray) -> np.ndarray:
    """With `error_score=0`, scikit-learn gives a failed fit that score, and takes no time to score it."""
    column = sheet.find("mean_score_time")
    instant = _says(sheet, None if column is None else sheet.text(column), r"^0([.,]0*)?$")
    return instant & (scores <= 0) & (scores == np.round(scores))
