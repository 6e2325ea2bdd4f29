"""What a notebook shows of a run, and the parts of which that is made. Each takes plain text."""

from collections.abc import Iterable
from html import escape

from islands.results.answer import answer_of, front_sheet, scores_sheet
from islands.results.curve import chart
from islands.results.run import Run
from islands.storage.places import named
from islands.views.drawing import Drawing
from islands.views.typeset import Sheet
from islands.views.view import legible

ROWS = 30


def of_run(run: Run) -> str:
    parts = [heading(f"{named(run.folder)}: {run.status}, {run.summary['generations']:,} generations")]
    if answer := answer_of(run):
        parts += [heading(answer.headline), code(answer.formula), *map(paragraph, answer.sentences)]
        parts.append(code(answer.export))
        if answer.front:
            parts += [heading("The front, on validation episodes"), table(front_sheet(answer.front))]
    if len(curve := run.curve_rows()):
        steps = int(run.validation["agent_steps"][-1].as_py())
        parts.append(picture(chart(curve, steps, run.baselines, run.summary["score"])))
    return whole([*parts, table(scores_sheet(run.summary, brief=True))])


def whole(parts: Iterable[str]) -> str:
    """The classes keep a notebook from reading what stands between two dollar signs as TeX."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def heading(text: str) -> str:
    return f"<p><b>{_safe(text)}</b></p>"


def paragraph(text: str) -> str:
    return f"<p>{_safe(text)}</p>" if text else ""


def code(text: str | None) -> str:
    return f'<pre style="white-space: pre-wrap">{_safe(text)}</pre>' if text else ""


def picture(drawing: Drawing) -> str:
    """On white, whatever the notebook's theme."""
    style = "background: white; width: fit-content; padding: 6px"
    return f'<div style="{style}">{drawing.svg("The best so far on validation episodes")}</div>'


def table(sheet: Sheet) -> str:
    def row(cells: Iterable[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{_safe(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row(cells, "td") for cells in sheet.rows[:ROWS])
    rest = paragraph(f"These are the first {ROWS} of {len(sheet.rows):,}.") * (len(sheet.rows) > ROWS)
    return f"<table><thead>{row(sheet.headings, 'th')}</thead><tbody>{body}</tbody></table>{rest}" * bool(
        body
    )


def _safe(text: str) -> str:
    return escape(legible(text))
