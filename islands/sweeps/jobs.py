"""The driver's side of a sweep's runs: which are left to do, and keeping what their workers send."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.evaluators.retry import RetryPolicy
from islands.evolution.plan import Plan, make_plan
from islands.plugins.resolver import Objects
from islands.results.checkpoint import Checkpoints
from islands.results.extension import results_of
from islands.results.folder import locked, read_description, read_settings, summary_of
from islands.runs import commands, initial_state
from islands.runs.execute import mark_unfinished
from islands.runs.identity import differences
from islands.settings.model import Settings
from islands.storage.files import write_atomically
from islands.storage.places import named
from islands.sweeps.design import Design


def seeded(plan: Plan, seed: int) -> Plan:
    """The same plan under another seed, without reading the problem's files again."""

    def of(settings: Settings) -> Settings:
        return settings.model_copy(update={"seed": seed})

    distinct = {id(config): config for config in plan.configs}
    configs = {key: replace(config, settings=of(config.settings)) for key, config in distinct.items()}
    return replace(plan, settings=of(plan.settings), configs=[configs[id(old)] for old in plan.configs])


@dataclass
class Job:
    """One run. `plan` is its condition's, shared by all seeds."""

    condition: str
    seed: int
    folder: Path
    plan: Plan
    #: Whether the folder holds a failed or unstarted run with other settings, which gives way.
    stale: bool = False
    retry: RetryPolicy = field(init=False)
    _lived: int = 0

    def __post_init__(self) -> None:
        self.retry = RetryPolicy("its worker", 3 * self.plan.settings.timeout)

    def __str__(self) -> str:
        return f"{self.condition}, seed {self.seed}"

    def open(self, watcher: Watcher) -> State:
        """Make the run's folder, or find its last checkpoint."""
        plan, resumable = seeded(self.plan, self.seed), (self.folder / "run.json").exists()
        if resumable and not self.stale:
            with locked(self.folder):
                return initial_state.last_state(self.folder, plan, watcher)
        state, self.stale = initial_state.new_state(plan, watcher), False
        if resumable:
            shutil.rmtree(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        commands.create(self.folder, plan, state)
        return state

    def keep(self, state: State | None, files: Mapping[str, bytes]) -> None:
        """The summary comes last: a run that says it is finished has all its files."""
        if state is not None:
            Checkpoints(self.folder).save(state)
            if sum(state.reached) > self._lived:  # or a crash after the last generation would never count
                self._lived = sum(state.reached)
                self.retry.succeeded()
            if not files:
                mark_unfinished(self.folder, seeded(self.plan, self.seed), state)
        for name in sorted(files, key=lambda name: name == "summary.json"):
            write_atomically(self.folder / name, files[name])


def make_plans(design: Design, objects: Objects, watcher: Watcher) -> dict[str, Plan]:
    """Reads every condition's files, so that all bad input is refused before anything starts."""
    plans = {}
    for condition in design.conditions:
        try:
            plans[condition.name] = make_plan(condition.settings, objects)
            initial_state.new_state(plans[condition.name], watcher)
        except InputError as error:
            raise InputError(f"condition `{condition.name}`: {error}") from None
    return plans


def jobs_left(design: Design, plans: Mapping[str, Plan], folder: Path) -> list[Job]:
    jobs = []
    for condition in design.conditions:
        for seed in condition.seeds:
            job = Job(condition.name, seed, folder / condition.folder(seed), plans[condition.name])
            status = summary_of(job.folder)["status"]
            if (job.folder / "run.json").exists() and (difference := _difference(job)):
                if status == "finished" or (status != "failed" and Checkpoints(job.folder).files()):
                    raise InputError(
                        f"condition `{condition.name}` has changed since seed {seed} ran: {difference}. "
                        "Change it back, give the condition a new name, "
                        f"or delete {named(job.folder.parent)} to run it again."
                    )
                job.stale = True
            if status != "finished":
                jobs.append(job)
    return jobs


def _difference(job: Job) -> str | None:
    folder = results_of(job.folder)
    found = differences(read_description(folder), read_settings(folder), seeded(job.plan, job.seed))
    return next((one.text for one in found), None)
