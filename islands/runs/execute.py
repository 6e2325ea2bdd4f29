"""Carries a planned run from a state to its results."""

import re
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from islands.cluster.coordinator import Coordinator
from islands.cluster.executor import Executor
from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.environment import is_compiled
from islands.evaluators.errors import InputError, RunError
from islands.evolution.plan import Plan
from islands.problems.problem import Player
from islands.results.answer import best_of
from islands.results.catalogue import players
from islands.results.findings import Findings, find
from islands.results.folder import FORMAT, SUMMARY, mark_failed, resume_command
from islands.results.held_out import HeldOut
from islands.results.interim import INTERIM, findings_so_far
from islands.rules.table import BAD, GOOD
from islands.runs.tuning import closing_controllers, tune
from islands.runs.writing import champion_entry, digest, write_results
from islands.storage.files import WriteError, write_json

#: After an interruption, only these are tested, so that the run stops soon.
QUICK = ("champion", "champion-frozen", "random")


def execute(
    plan: Plan,
    state: State,
    folder: Path,
    executor: Executor,
    watcher: Watcher,
    started: float,
    save: Callable[[State], None],
) -> None:
    """The caller holds the folder's lock. `started` is when it began, by `time.monotonic`."""
    coordinator = Coordinator(plan, state, executor, watcher, save)
    seconds: dict[str, float] = {}
    held_out, baselines = HeldOut(plan, executor), {}
    try:
        coordinator.load()
        if is_compiled(plan.problem.environment):
            executor.rehearse(plan.problem.environment, plan.spaces, closing_controllers(plan, state.pool))
        watcher.begin(plan, state, baselines := held_out.baselines)
        coordinator.start()
        seconds["startup"] = time.monotonic() - started
        watcher.stage("evolving")
        coordinator.evolve()
        coordinator.checkpoint()
        summary = _conclude(coordinator, held_out, folder)
        seconds |= {"evolve": state.seconds, "checkpoints": coordinator.checkpoint_seconds}
        seconds["scoring"] = coordinator.scoring_seconds
        seconds["total"] = time.monotonic() - started
        write_json(folder / SUMMARY, summary | {"hosts": executor.hosts, "seconds": seconds})
        (folder / INTERIM).unlink(missing_ok=True)
    except WriteError as error:
        with suppress(WriteError, InputError):
            if (folder / SUMMARY).exists():  # a sweep's worker has none, and its driver does this
                mark_failed(folder, str(error))
        raise WriteError(f"{error}. Make room, then go on with: {resume_command(folder)}") from None
    except Exception as error:
        raise _fail(coordinator, folder, error, baselines) from error


def bare_summary(plan: Plan, state: State, status: str) -> dict[str, Any]:
    history, tuning_steps = state.whole_history(), state.tuning["agent_steps"] if state.tuning else 0
    validation_steps = sum(tally.validated for tally in state.tallies)
    return {
        "format": FORMAT,
        "status": status,
        "seed": plan.settings.seed,
        "generations": min(state.reached),
        "evaluations": int(history["evaluations"].sum()),
        "agent_steps": int(history["agent_steps"].sum()) + tuning_steps + validation_steps * plan.is_paced,
        "validation_steps": validation_steps,
        "tuning_steps": tuning_steps,
        "replayed_steps": int(history["replayed_steps"].sum()),
        "faulty": int(history["faulty"].sum()),
        "score": plan.score,
        "unseen": plan.problem.unseen,
        "notes": plan.problem.notes,
        "seconds": {"evolve": state.seconds},
        "test": {},
    }


def mark_unfinished(folder: Path, plan: Plan, state: State) -> None:
    """So the summary is true even if the process is killed."""
    write_json(folder / SUMMARY, bare_summary(plan, state, "interrupted"))


def _conclude(coordinator: Coordinator, held_out: HeldOut, folder: Path) -> dict[str, Any]:
    plan, state, watcher = coordinator.plan, coordinator.state, coordinator.watcher
    stopped_by = coordinator.stop.reason or ("generations" if state.reached == state.goals else None)
    books = tune(coordinator) if stopped_by else None
    if books is None:
        stopped_by = None
    coordinator.executor.release_workers()
    watcher.stage("picking the champion")
    findings = find(state, held_out)
    findings.books = books or {}
    tested, tests = {}, dict[str, np.ndarray]()
    for name, player in players(findings, held_out).items():
        if name.startswith("size-"):  # they are for choosing among, which is done on validation episodes
            continue
        if name in QUICK or not watcher.interrupted:
            if not re.fullmatch(r"front-[1-9]\d*", name):
                watcher.stage("testing the front" if name == "front-0" else f"testing {name}")
            tested[name] = player()
            tests[name] = held_out.test(tested[name])
        else:
            stopped_by = None
    if findings.front and watcher.interrupted:
        stopped_by = None
    appraisal = plan.problem.appraise(findings.front, held_out) if findings.front and stopped_by else {}
    validation = _validation(held_out, findings, tested, tests)
    watcher.stage("writing results")
    write_results(folder, plan, state, findings, tests)
    summary = bare_summary(plan, state, "finished" if stopped_by else "interrupted")
    summary["test"] = held_out.results(tested, tests)
    summary["validation"] = validation
    summary["best"] = best_of(summary, plan.goal.directions[plan.score])
    for caveat in (caveats := list(_caveats(summary, plan.goal.constraint))):
        watcher.say(caveat)
    return summary | {
        "notes": summary["notes"] + caveats,
        "stopped_by": stopped_by,
        "digest": digest(state, findings),
        "pool": _pool_summary(findings),
        **appraisal,
    }


def _validation(
    held_out: HeldOut, findings: Findings, tested: dict[str, Player], tests: dict[str, np.ndarray]
) -> dict[str, Any]:
    """The scores on which the best controller and the best baseline are picked."""
    known = champion_entry(held_out.plan, findings) | held_out.baselines
    if "champion" in known and np.array_equal(tests["champion"], tests["champion-frozen"], equal_nan=True):
        known["champion-frozen"] = known["champion"]  # it does not learn
    others = [name for name in tested if name not in known and not name.startswith("front-")]
    return known | {name: held_out.validated(tested[name]) for name in others}


def _caveats(summary: dict[str, Any], constraint: str | None) -> Iterator[str]:
    if summary["faulty"]:
        share = f"{summary['faulty']:,} of {summary['evaluations']:,}"
        yield f"In {share} evaluations the program overflowed or gave NaN, and was ranked last."
    for name, test in summary["test"].items():
        if test["faulty"]:
            yield f"{name} has no score: it overflowed or gave NaN in {test['faulty']:,} test episodes."
        if name == "champion" and not test["feasible"]:
            violation = test["objectives"][constraint]
            yield f"The champion is infeasible: its mean {constraint} is {violation:.4g}."


def _pool_summary(findings: Findings) -> dict[str, Any]:
    held = findings.pool["count"] > 0
    counts = {"good": held[:, GOOD].sum(), "bad": held[:, BAD].sum(), "common": held.all(axis=1).sum()}
    counts |= {name.removeprefix("rules-"): book.size for name, book in findings.books.items()}
    return {name: int(count) for name, count in counts.items()} | {"c": findings.c}


def _fail(coordinator: Coordinator, folder: Path, error: Exception, baselines: dict[str, Any]) -> RunError:
    """Keep all that was reported before the error, and name the error as its code raised it."""
    cause = getattr(error, "cause", error)  # Ray wraps an actor's error, once for each actor on the way
    while hasattr(cause, "cause"):
        cause = cause.cause
    message = str(cause) if isinstance(cause, RunError | InputError) else _trace(error, cause)
    plan, state = coordinator.plan, coordinator.state
    with suppress(Exception):  # the first error is the one to report
        coordinator.pool.withdraw()
        coordinator.checkpoint()
        write_results(folder, plan, state, replace(findings_so_far(plan, state), pool=state.pool), {})
        (folder / INTERIM).unlink(missing_ok=True)
    with suppress(WriteError):
        summary = bare_summary(plan, state, "failed")
        write_json(folder / SUMMARY, summary | {"error": message, "validation": baselines})
    return RunError(f"{message}\nThe run stopped at its last checkpoint. To go on: {resume_command(folder)}")


def _trace(error: Exception, cause: BaseException) -> str:
    """The error, after the innermost lines of its traceback."""
    text = getattr(error, "traceback_str", None) or "".join(traceback.format_exception(error))
    return "\n".join(text.strip().splitlines()[-9:]) or repr(cause)
