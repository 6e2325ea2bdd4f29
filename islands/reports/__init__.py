"""One offline HTML page for a run, made from its folder alone."""

from collections.abc import Sequence
from pathlib import Path


def write_run_report(folder: Path, formats: Sequence[str] = ()) -> Path:
    from islands.reports.document import write_page
    from islands.reports.of_run import run_page

    return write_page(run_page(folder), folder, formats)
