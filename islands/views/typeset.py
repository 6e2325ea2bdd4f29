"""A sweep's tables as CSV, Markdown and LaTeX. A user's text stays text in each."""

import io
import math
import re
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from islands.views.tex import escape


class Sheet(NamedTuple):
    """Cells that are ready to be read. The first `labels` columns are text, and the rest figures."""

    headings: list[str]
    rows: list[list[str]]
    labels: int


def summary_sheet(summary: pa.Table, metrics: list[str]) -> Sheet:
    chosen = [row for row in summary.to_pylist() if row["metric"] in metrics]
    order = {name: at for at, name in enumerate(dict.fromkeys(row["condition"] for row in chosen))}
    rows = [
        [row["condition"], short(row["metric"]), str(row["n"]), *_figures(row, "mean", "median")]
        for row in sorted(chosen, key=lambda row: (order[row["condition"]], metrics.index(row["metric"])))
    ]
    return Sheet(["condition", "metric", "runs", "mean", "95% interval", "median"], rows, 2)


def comparisons_sheet(comparisons: pa.Table) -> Sheet:
    rows = [
        [
            short(row["family"]),
            *(f"{row[side]} / {short(row[f'metric_{side}'])}" for side in "ab"),
            f"{row['n_a']} pairs" if row["test"] == "signed-rank" else f"{row['n_a']} and {row['n_b']}",
            *_figures(row, "difference"),
            *(f"{row[name]:.2g}" for name in ("p", "p_holm")),
            *(f"{row[name]:.2f}" for name in ("rank_biserial", "a12")),
        ]
        for row in comparisons.to_pylist()
    ]
    return Sheet(["family", "A", "B", "runs", "A - B", "95% interval", "p", "p (Holm)", "r", "A12"], rows, 3)


def short(metric: str) -> str:
    return re.sub(r"^test\.([^.]+)\.mean$", r"\1", metric)


def _figures(row: dict[str, Any], first: str, *more: str) -> list[str]:
    """To the same decimal place: the second digit of the interval's half-width."""
    half = (row["high"] - row["low"]) / 2 if row["low"] is not None else 0
    unit = half if half > 1e-9 * abs(row[first]) else abs(row[first]) / 100
    places = min(12, max(0, 1 - math.floor(math.log10(unit)))) if unit else 0
    interval = "-" if row["low"] is None else f"{row['low']:z,.{places}f} to {row['high']:z,.{places}f}"
    figures = [f"{row[name]:z,.{places}f}" for name in (first, *more)]
    return [figures[0], interval, *figures[1:]]


def as_markdown(sheet: Sheet) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in cells) + " |\n"

    rule = ["---" if at < sheet.labels else "--:" for at in range(len(sheet.headings))]
    return "".join(map(line, [sheet.headings, rule, *sheet.rows]))


def as_latex(sheet: Sheet) -> str:
    """A `tabular` for the booktabs package."""

    def line(cells: list[str]) -> str:
        escaped = list(map(escape, cells))
        figures = [re.sub(r"(?<!\S)-(?=\d)", "$-$", cell) for cell in escaped[sheet.labels :]]
        return " & ".join(escaped[: sheet.labels] + figures) + r" \\"

    columns = "l" * sheet.labels + "r" * (len(sheet.headings) - sheet.labels)
    head = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(sheet.headings), r"\midrule"]
    return "\n".join([*head, *map(line, sheet.rows), r"\bottomrule", r"\end{tabular}", ""])


def as_csv(table: pa.Table) -> str:
    """Every digit. An apostrophe keeps a spreadsheet from running text as a formula."""

    def inert(cells: Any) -> Any:
        return pc.replace_substring_regex(cells, r"^[\s\pZ\pC]*[-=+@]", r"'\0") if is_text(cells) else cells

    names, text = inert(pa.array(table.column_names)).to_pylist(), io.BytesIO()
    csv.write_csv(pa.table(list(map(inert, table.columns)), names), text)
    return text.getvalue().decode()


def is_text(cells: Any) -> bool:
    return cells.type in (pa.string(), pa.large_string())
