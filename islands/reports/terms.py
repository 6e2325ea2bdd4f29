"""What the names on a run's page mean."""

from collections.abc import Iterator

from islands.evaluators.spaces import Output
from islands.reports.fronts import is_member
from islands.results.run import Run
from islands.views.page import Block, Table, better
from islands.views.typeset import Sheet
from islands.views.view import figure, legible

CONTROLLERS = {
    "champion": "The best program on validation episodes",
    "champion-frozen": "The champion as it is exported: it does not learn during an episode",
    "rules": "Every rule that the best programs gave, under the paper's matching",
    "rules-pruned": "Those of the rules that the worst programs never gave",
    "rules-ranked": "The strongest rules, as many as rules-pruned keeps",
    "rules-weakened": "Every rule, weakened as far as the worst programs gave it too",
    "rules-tuned": "Rules that may ask about earlier steps, with strengths that were learned by playing",
    "rules-compact": "The tuned rules, pruned to those that matter most",
    "random": "Decides at random",
}


def blocks(run: Run, evolved: list[str]) -> Iterator[Block]:
    terms, spaces, tests = run.settings.problem.presentation().terms, run.spaces, run.summary["test"]

    def table(title: str, kinds: list[tuple[str, str]]) -> Table:
        rows = [
            [legible(name), legible(". ".join(filter(None, [terms.get(name), kind])))] for name, kind in kinds
        ]
        return Table(title, Sheet(["name", "meaning"], rows, 2), wide=False)

    def controller(name: str) -> str:
        if formula := tests.get(name, {}).get("formula"):
            return f"A baseline: {formula}"
        return CONTROLLERS.get(name, "") if name in evolved or name == "random" else "A baseline"

    names = [name for name in dict.fromkeys([*evolved, *tests, *run.baselines]) if not is_member(name)]
    members = [("front-N", "A member of the front")] * bool(run.findings.front)
    members += [("size-N", "The best program of N nodes")] * (len(run.findings.sizes) > 1)
    if names:
        yield table("Controllers", [*((name, controller(name)) for name in names), *members])
    seen = [(name, f"One of: {', '.join(results)}") for name, results in spaces.own.items()]
    seen += [(name, "A number" * (name not in terms)) for name in spaces.measurements]
    yield table("What is observed", seen + [(name, "Of each candidate") for name in spaces.features])
    decided = [(name, "An action" * (name not in terms)) for name in spaces.actions]
    decided += [(output.name, _range(output)) for output in spaces.outputs]
    choice = "The position, from 0, of the candidate to which the program gives the highest score"
    yield table("What is decided", decided or [("choice", choice)])
    objectives = run.description["objectives"].items()
    yield table("Objectives", [(name, better(direction).capitalize()) for name, direction in objectives])


def _range(output: Output) -> str:
    bounds = (("from", output.low), ("up to", output.high))
    words = [f"{word} {figure(bound)}" for word, bound in bounds if bound is not None]
    return " ".join(["A whole number" if output.whole else "A number", *words])
