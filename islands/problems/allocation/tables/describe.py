"""What `islands table check` prints."""

from islands.problems.allocation.tables.raw import listing
from islands.problems.allocation.tables.result import ResultTable

_MOST_DATASETS, _MOST_MODELS = 20, 8  # in the grid of coverage


def describe(table: ResultTable) -> str:
    summary = table.summary()
    lines = [
        f"{table.source} (format: {table.format})",
        f"{len(table.rows):,} usable rows, {table.failed_rows:,} failed"
        + (f" ({table.charged_rows:,} of them among the usable)" if table.charged else ""),
        f"Data sets ({len(table.datasets):,}): {listing(table.datasets)}",
        f"Models ({len(table.models):,}): {listing(table.models)}",
        "",
        "Columns",
        *(f"  {role:<11}{name!r}" for role, name in table.columns.items()),
        "",
        "Units",
    ]
    for name, suffix in (("error", ""), ("time", " s")):
        span = summary["ranges"][name]
        lines.append(f"  {name:<11}{table.units[name]}; from {span['min']:.4g} to {span['max']:.4g}{suffix}")
    lines += ["", *_coverage(table)]
    kept = "Failed, and kept with their time and the worst error"
    for title, groups in ((kept, table.charged), ("Left out", table.left_out)):
        if groups:
            lines += ["", title, *(f"  {one.rows:,}: {one.reason} (first: {one.first})" for one in groups)]
    notes = [
        *table.notes,
        *(table.metadata[name] for name in ("method", "credits") if name in table.metadata),
    ]
    if notes:
        lines += ["", "Notes", *(f"  {note}" for note in notes)]
    # Names come from the user's file, and must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


def _coverage(table: ResultTable) -> list[str]:
    counts = [count for models in table.coverage.values() for count in models.values()]
    lines = [
        f"Coverage: {len(counts):,} of {len(table.datasets) * len(table.models):,} pairs of data set and "
        f"model have rows; {counts.count(1):,} have only one"
    ]
    if len(table.datasets) > _MOST_DATASETS or len(table.models) > _MOST_MODELS:
        return [*lines, "  (--json lists every pair)"]
    grid = [["", *table.models]]
    for name, models in table.coverage.items():
        grid.append([name, *(f"{models[model]:,}" if model in models else "-" for model in table.models)])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    for name, *cells in grid:
        lines.append("  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    return lines
