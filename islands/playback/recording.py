"""The first test episode of a run's best controller, as its report shows it.

The run records it, since a report runs none of a user's code. A built-in problem needs none, so there a
run that has no recording is played when its report is made.
"""

from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from islands.cluster.executor import InlineExecutor
from islands.evaluators.errors import InputError
from islands.evaluators.function.environment import FromFunction
from islands.evaluators.tracebacks import describe
from islands.evolution.plan import Plan
from islands.playback import strips
from islands.playback.frames import draws_itself
from islands.playback.players import episode_key
from islands.playback.stage import Stage
from islands.playback.table import as_table, flat
from islands.playback.witness import Limits
from islands.problems.problem import Problem
from islands.results.answer import answer_of
from islands.results.catalogue import players, view_of
from islands.results.held_out import HeldOut
from islands.results.run import Run
from islands.storage.files import WriteError, write_atomically
from islands.views.film import Film
from islands.views.view import as_sheet, figure

FILE = "episode.json"
MOST_VALUES = 40_000  # in the table, and again among the candidates
MOST_CANDIDATES = 100  # of a turn whose candidates are kept
SECONDS = 20
FRAME_LIMITS = Limits(turns=500, size=3 << 20, seconds=10)


class Recording(BaseModel):
    """Its cells are ready to be read."""

    controller: str
    digest: str | None  # of the run, which may since have gone on
    headings: list[str] = []
    rows: list[list[str]] = []
    decided: list[str] = []  # the headings of the decision and the reward
    candidates: list[list[list[str]]] = []  # by turn, candidate and feature
    objectives: dict[str, str] = {}  # empty if the episode goes on after these turns
    film: Film = Field(default_factory=Film)
    frames: list[Annotated[str, Field(pattern="^[A-Za-z0-9+/=]*$")]] = []  # images, in base 64
    legend: str = ""
    trouble: str = ""

    @model_validator(mode="after")
    def _has_points(self) -> Self:
        if not all(
            len(point) == 2 and {*map(type, point)} <= {int, float}
            for *_, line in self.film.lines
            for point in line.points
        ):
            raise ValueError("a point is not two numbers")
        return self


def has_users_code(plan: Plan) -> bool:
    return plan.settings.problem.is_users or bool(plan.code)


def record(folder: Path, plan: Plan) -> None:
    """At the end of a run, which nothing here can fail."""
    if plan.settings.report or has_users_code(plan):
        run = Run(folder)
        if run.status == "finished" and (answer := answer_of(run)):
            with suppress(WriteError):
                write_atomically(
                    folder / FILE, _played(run, answer.controller, plan).model_dump_json().encode()
                )


def recording_of(run: Run, controller: str) -> Recording | None:
    with suppress(OSError, TypeError, ValidationError):
        stored = Recording.model_validate_json((run.folder / FILE).read_bytes())
        if (stored.controller, stored.digest) == (controller, run.summary.get("digest")):
            return stored
    if run.settings.problem.is_users or view_of(run, controller).runtime is None:
        return None
    return _played(run, controller, None)


def _played(run: Run, controller: str, plan: Plan | None) -> Recording:
    recording = Recording(controller=controller, digest=run.summary.get("digest"))
    try:
        problem = (
            plan.problem if plan else run.settings.problem.as_stored(run.folder, run.description).build({})
        )
        stage = _stage(run, controller, problem, plan)
        _fill(recording, stage)
        if run.settings.report and draws_itself(stage.environment):
            recording.frames = [b64encode(frame).decode() for frame in stage.frames(FRAME_LIMITS)]
            recording.film, recording.legend = Film(), "As the environment draws itself."
    except (Exception, SystemExit) as error:
        reason = str(error) if isinstance(error, InputError) else describe(error)
        recording.trouble = reason.encode(errors="replace").decode()
    return recording


def _stage(run: Run, controller: str, problem: Problem, plan: Plan | None) -> Stage:
    environment, spaces = problem.testing or problem.environment, run.spaces
    stage = Stage(environment, spaces, run.settings.problem.presentation(), episode_key(run.settings.seed, 0))
    width = len(spaces.own) + len(spaces.measurements) + len(spaces.features) + len(spaces.outputs) + 4
    turns = min(stage.presentation.most_turns(environment), max(1, MOST_VALUES // width))
    view, execution = view_of(run, controller), environment._islands_execution
    # Where the environment ran in Python, the run has compiled all that its controller needs here.
    is_ready = isinstance(environment, FromFunction) or (execution and execution.compiled == "nothing")
    if plan and (is_ready or view.runtime is None):
        player = players(run.findings, HeldOut(plan, InlineExecutor()))[controller]()
        stage.play(player.controller, Limits(turns, MOST_VALUES, SECONDS), filmed=True)
    else:
        stage.play(view, Limits(turns, MOST_VALUES, SECONDS), filmed=True)
    return stage


def _fill(recording: Recording, stage: Stage) -> None:
    turns = stage.witness.turns
    table, recording.decided = as_table(turns, stage.spaces)
    recording.headings, recording.rows, _ = as_sheet(table := flat(table))
    recording.candidates = [
        [list(map(figure, one)) for one in turn.candidates] if len(turn.candidates) <= MOST_CANDIDATES else []
        for turn in turns
        if turn.candidates
    ]
    recording.objectives = {name: figure(value) for name, value in stage.objectives.items()}
    if stage.film.length:
        recording.film, recording.legend = stage.film, stage.presentation.legend
    elif turns:
        recording.film, recording.legend = strips.strips(table, recording.decided), strips.LEGEND
