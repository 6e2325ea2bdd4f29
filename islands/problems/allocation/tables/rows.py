"""From one file's cells to its usable rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from islands.evaluators.errors import InputError
from islands.problems.allocation.tables.columns import TIME_UNITS, negated
from islands.problems.allocation.tables.formats import Layout
from islands.problems.allocation.tables.measures import as_error, markers
from islands.problems.allocation.tables.names import dataset_names, model_names, unnamed
from islands.problems.allocation.tables.numbers import LOOKS_NUMERIC, read_numbers
from islands.problems.allocation.tables.raw import RawTable, mask, matches
from islands.problems.allocation.tables.result import ResultTable, RowGroup

_SUMMARY = r"(?i)^(grand )?(totals?|sum|mean|average|avg|median):?$"
_GOOD_STATUS = r"(?i)^(ok|success(ful)?|succeeded|done|finished|completed?|solved|passed|\??)$"
_BAD_STATUS = r"(?i)^(fail|error|crash|timeout|timed.?out|memout|oom|killed|abort|cancel|running|pending)"
_TIMED_OUT, _UNFINISHED = r"(?i)^timed?.?out", r"(?i)^(running|pending)"
_LONGEST_CUTOFF = 1e6


class _Sieve:
    """Leaves rows out, or marks them as failed, each for the first reason that applies to it."""

    def __init__(self, raw: RawTable, left_out: list[RowGroup]) -> None:
        self.raw, self.left_out, self.charged = raw, left_out, list[RowGroup]()
        self.keep = np.ones(len(raw), bool)
        self.failed = np.zeros(len(raw), bool)  # and kept

    def fail(self, rows: np.ndarray, reason: str, timed: np.ndarray) -> None:
        """A failed run stays where its time is known."""
        self.drop(rows & ~timed, reason)
        if (rows := rows & self.keep & ~self.failed).any():
            self.charged.append(RowGroup(reason, int(rows.sum()), self.raw.where(rows.argmax()), True))
            self.failed |= rows

    def drop(self, rows: np.ndarray, reason: str, failed: bool = True) -> None:
        if (rows := rows & self.keep).any():
            self.left_out.append(RowGroup(reason, int(rows.sum()), self.raw.where(rows.argmax()), failed))
            self.keep &= ~rows


def usable_rows(raw: RawTable, layout: Layout, file_name: str = "") -> ResultTable:
    """Its rows have one more column, `failed`. The errors of those rows are yet to be settled."""
    roles, quality = layout.roles, layout.quality
    if not len(raw):
        raise InputError(f"{raw.source}: the table is empty: it has a header but no rows")
    runs = _only_runs(raw, roles)
    if not runs.keep.all():  # so that the other rows' cells need not make sense
        kept = [column.filter(runs.keep) for column in raw.columns]
        raw = replace(raw, columns=kept, lines=raw.lines[runs.keep])
    sieve = _Sieve(raw, runs.left_out)
    values, time = _measurements(sieve, layout)
    keep, solved = sieve.keep, sieve.keep & ~sieve.failed

    datasets = dataset_names(raw, layout, file_name)
    error, how = np.full(len(raw), np.nan), "the time, as a share of the longest; 1 for a failed run"
    if quality and solved.any():
        codes = datasets.dictionary_encode().indices.to_numpy()
        error, how = as_error(raw, layout, values, codes, solved)
    unit = "not measured"
    if (column := roles.get("time")) is not None:
        raw.refuse(column, time < 0, "is negative, which a time cannot be")
        unit = "seconds" if pa.types.is_duration(raw.columns[column].type) else layout.time_unit
        if layout.format == "pikater" and unit == "milliseconds":
            why = "is not whole milliseconds, as Pikater's are; remove thousands marks, or give time_unit"
            raw.refuse(column, time % 1 > 0, why)
        _, times, over = TIME_UNITS[unit]
        time = time * times / over
    rows = {"dataset": datasets, "model": model_names(raw, layout)}
    rows |= {"error": error + 0.0, "time": time + 0.0}  # -0.0 would hash differently
    if "parameters" in roles and not pa.types.is_nested(raw.columns[roles["parameters"]].type):
        rows["parameters"] = raw.text(roles["parameters"]).cast(pa.string())
    rows["failed"] = sieve.failed
    columns = {"dataset": "(the file's name)"} | {role: raw.names[i] for role, i in roles.items()}
    return ResultTable(
        rows=pa.table(rows) if keep.all() else pa.table(rows).filter(keep),
        source=raw.source,
        format=layout.format,
        columns=columns,
        units={"error": how, "time": unit},
        left_out=sieve.left_out,
        charged=sieve.charged,
        unmeasured="error" if not quality else "time" if column is None else None,
        notes=layout.notes,
        metadata=raw.metadata,
    )


def _measurements(sieve: _Sieve, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each row's measure of quality and its time, NaN where it has none. Finds the failed runs."""
    raw, roles, quality = sieve.raw, layout.roles, layout.quality
    status = raw.text(roles["status"]) if "status" in roles else pa.nulls(len(raw), pa.string())
    bad = mask(pc.is_valid(status)) & ~matches(status, _GOOD_STATUS)
    measured = {role: roles[role] for role in (quality, "time") if role and role in roles}
    # A failed run's cells need not make sense. Only ASlib says what quality such a run reached.
    columns = list(raw.columns)
    for role, column in measured.items() if bad.any() else ():
        junk = bad
        if role == "time" or layout.format == "aslib":
            junk = bad & ~matches(raw.text(column), LOOKS_NUMERIC)
        columns[column] = pc.if_else(junk, None, columns[column])
    numbers = read_numbers(replace(raw, columns=columns), list(measured.values()))
    values = dict(zip(measured, numbers, strict=True))
    signed = layout.format in ("scikit-learn", "aslib") or (quality and negated(raw.names[roles[quality]]))
    marked = {role: markers(values[role], role != "time" and bool(signed)) for role in measured}
    time, timed = values.get("time", np.zeros(len(raw))), ~matches(status, _UNFINISHED)
    if "time" in values:
        timed_out = matches(status, _TIMED_OUT)
        marked["time"] &= ~(timed_out & (time > 0) & (time < _LONGEST_CUTOFF))  # 999 can be a true cutoff
        time = np.where(marked["time"], np.nan, time)
        time = np.where(timed_out & ~(time > 0), layout.cutoff, time)
        timed &= time > 0  # programs write 0 for a failed run that they did not time
    if bad.any():
        _fail_by_status(sieve, layout, bad, timed)
    for role, column in measured.items():
        sieve.fail(marked[role], f"failure marker in {raw.names[column]}", timed)
        sieve.fail(np.isnan(values[role]), f"no value in {raw.names[column]}", timed)
    scores = np.where(marked[quality], np.nan, values[quality]) if quality else np.zeros(len(raw))
    if quality and layout.format == "scikit-learn" and (scoring := raw.find("mean_score_time")) is not None:
        # With `error_score=0`, a failed fit gets that score, and takes no time to score.
        unscored = matches(raw.text(scoring), r"^0([.,]0*)?$") & (scores <= 0) & (scores == scores.round())
        sieve.fail(unscored, "the fit failed (error_score)", timed)
        scores[unscored] = np.nan
    return np.where(sieve.keep, scores, np.nan), np.where(sieve.keep, time, np.nan)


def _only_runs(raw: RawTable, roles: dict[str, int]) -> _Sieve:
    """Leaves out repeated headers, notes and totals."""
    sieve = _Sieve(raw, [])
    names = {roles[role]: raw.text(roles[role]) for role in ("dataset", "model") if role in roles}
    again = [mask(pc.equal(pc.utf8_trim(text, "\ufeff"), raw.names[i])) for i, text in names.items()]
    sieve.drop(np.logical_and.reduce(again), "the header again", failed=False)
    empty = {i: unnamed(raw, text) for i, text in names.items()}
    nameless = np.logical_or.reduce(list(empty.values()))
    if not nameless.any():
        return sieve
    measured = [roles[role] for role in ("error", "accuracy", "time") if role in roles]
    blank = np.logical_and.reduce([mask(pc.equal(raw.text(i), "")) for i in measured])
    sieve.drop(nameless & blank, "a note or an empty row", failed=False)
    totals = [matches(raw.text(i), _SUMMARY) for i in {0, *names}]
    sieve.drop(nameless & np.logical_or.reduce(totals), "a total or a mean", failed=False)
    for i, rows in empty.items():
        if (rows := rows & sieve.keep).any():
            written = names[i][rows.argmax()].as_py()
            what = f"is missing ({written!r})" if written else "is empty"
            raise InputError(f"{raw.where(rows.argmax())}: {raw.names[i]!r} {what}; name it in every row")
    return sieve


def _fail_by_status(sieve: _Sieve, layout: Layout, bad: np.ndarray, timed: np.ndarray) -> None:
    raw, column = sieve.raw, layout.roles["status"]
    status = raw.text(column)
    if layout.format != "aslib":
        unknown = bad & ~matches(status, _BAD_STATUS)
        raw.refuse(column, unknown, "says neither 'ok' nor 'failed'; correct it, or rename the column")
    words = pc.utf8_lower(pc.replace_substring_regex(status, r"(?s)^(\w+).*", r"\1"))
    for word in pc.unique(words.filter(bad)).to_pylist()[:20]:
        sieve.fail(mask(pc.equal(words, word)) & bad, f"{raw.names[column]} is {word}", timed)
    sieve.fail(bad, f"{raw.names[column]} is not ok", timed)
