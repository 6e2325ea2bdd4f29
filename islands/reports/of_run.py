"""The page of one run."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from islands.playback.recording import recording_of
from islands.reports import fronts, progress, scores, terms, validation
from islands.results.answer import Answer, answer_of, export_command
from islands.results.catalogue import views
from islands.results.folder import home_of
from islands.results.run import Run
from islands.settings.load import for_island, leaves
from islands.views import layout
from islands.views.page import Block, Figure, Listing, Page, Table, Widget
from islands.views.typeset import Sheet
from islands.views.view import View

MAX_RULES = 1000  # for each controller
MAX_ARROWS = 2000
MAX_LINES = 1000
UNFINISHED = (
    "The run has not finished, so some results are missing. If it has stopped, `islands resume` goes on."
)


def run_page(folder: Path) -> Page:
    run = Run(folder)
    summary, answer = run.summary, answer_of(run)
    evolved = {name: view() for name, view in views(run).items() if not fronts.is_member(name)}
    notes = [UNFINISHED] * (summary["status"] != "finished") + summary["notes"]
    best = answer.controller if answer else None
    sections: dict[str, list[Block]] = {
        "Answer": [*_answer(run, answer), *validation.curve(run, best)],
        "Front": [*fronts.of_objectives(run)],
        "Scores": [*scores.blocks(run, list(evolved), best)],
        "Episode": [*_episode(run, best)] if best else [],
        "Size": [*fronts.of_sizes(run)],
        "Champion": [*_champion(run, evolved.get("champion"))],
        "Rules": [*_rules(evolved, best)],
        "Learning": [*validation.race(run), *progress.learning(run)],
        "Terms": [*terms.blocks(run, list(evolved))],
        "Settings": [*run.settings.problem.presentation().inputs(run), *_settings(run)],
    }
    return Page(home_of(folder).resolve().name, "run", run.status, _facts(run), notes, sections)


def _facts(run: Run) -> dict[str, Any]:
    settings, summary, champion = run.settings, run.summary, run.findings.champion
    return {
        "problem": getattr(settings.problem, "id", settings.problem.name),
        "champion's kind": champion and for_island(settings, champion.island).representation,
        "islands": settings.islands.count,
        "generations": int(run.history["generation"].to_numpy().max(initial=-1)) + 1,
        "agent-steps": summary["agent_steps"],
        "seconds evolving": summary["seconds"].get("evolve"),
        "hypervolume ratio": summary.get("hypervolume_ratio"),
        "seed": str(settings.seed),
    }


def _answer(run: Run, answer: Answer | None) -> Iterator[Block]:
    if error := run.summary.get("error"):
        yield Listing("The error that stopped the run", error)
    yield Widget("answer", answer) if answer else "No program has been validated yet."


def _episode(run: Run, controller: str) -> Iterator[Block]:
    recording = recording_of(run, controller)
    if recording is None:
        yield "No episode was recorded, and playing one would run your own code. `islands play` does that."
        return
    if rows := recording.rows:
        text = f"The first test episode, played by {controller}."
        text += f" These are its first {len(rows):,} turns." * (not recording.objectives)
        yield text + " `islands play` gives any episode of any controller."
        yield Widget("episode", {"recording": recording, "features": run.spaces.features})
        yield Table("Every turn", Sheet(recording.headings, rows, 0), folded=True, name="turns")
    if recording.trouble:
        yield Listing(f"Why {'it has no pictures' if rows else 'no episode is shown'}", recording.trouble)


def _champion(run: Run, view: View | None) -> Iterator[Block]:
    if not view or not (champion := run.findings.champion):
        return
    yield f"The best program on validation episodes, from island {champion.island}. {view.caption}"
    diagram = view.diagram(None)
    yield Listing("As text", fronts.program_text(view, MAX_LINES), folded=not view.formula())
    if len(diagram.arrows) <= MAX_ARROWS:
        caption = f"{view.legend} Tab goes through the nodes and their ways out, and Enter follows one."
        yield Figure("champion", "The champion", layout.draw(diagram), caption, wide=True)
    else:
        yield f"Past {MAX_ARROWS:,} links it is not drawn here. `islands export --format dot` has all of it."
    yield Listing("To export it", export_command(run, "champion"))


def _rules(evolved: dict[str, View], best: str | None) -> Iterator[Block]:
    lists = [
        {"name": name} | rules
        for name, view in sorted(
            evolved.items(), key=lambda pair: (pair[0] != best, pair[0] != "rules-compact")
        )
        if (rules := view.searchable(MAX_RULES))
    ]
    if lists:
        yield (
            f"The page holds up to {MAX_RULES:,} rules of each controller, and the search covers only those. "
            "`islands export --format csv` gives them all."
        )
        yield Widget("rules", lists)


def _settings(run: Run) -> Iterator[Block]:
    rows = [[key, setting(value)] for key, value in leaves(run.settings.model_dump(mode="json"))]
    yield Table("Every key", Sheet(["key", "value"], rows, 2), folded=True)
    made = run.description["versions"] | {"digest": run.summary.get("digest", "-")}
    rows = list(map(list, made.items()))
    yield Table("Versions and digest", Sheet(["name", "value"], rows, 2), folded=True)


def setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
