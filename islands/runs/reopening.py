"""The plan and state from which a stored run goes on, under changes to its length."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from islands.cluster.state import State
from islands.cluster.watcher import Watcher
from islands.evaluators.errors import InputError
from islands.evolution.plan import Plan
from islands.plugins.resolver import Objects
from islands.results.folder import read_settings
from islands.runs import initial_state
from islands.runs.identity import stored_plan
from islands.settings.load import changed, leaves, nest
from islands.settings.model import MAX_GENERATIONS


def reopen(
    folder: Path, changes: dict[str, Any], objects: Objects, watcher: Watcher
) -> tuple[Plan, State, dict[str, Any]]:
    """Also returns the changes as they are taken."""
    stored, changes = read_settings(folder), dict(leaves(nest(changes)))
    was_paced, asked = stored.generations is None, changed(stored, changes, "--set")
    if not (asked.generations or (was_paced and (asked.stop.agent_steps or asked.stop.seconds))):
        raise InputError("resume cannot take away what sets the run's length; give it a higher value")
    if was_paced and asked.generations:
        changes = {
            key: one
            for key, one in changes.items()
            if key not in ("generations", "stop.agent_steps", "stop.seconds")
        }
    plan = stored_plan(folder, changes, objects, watcher.say)
    state = initial_state.last_state(folder, plan, watcher)
    if was_paced and asked.generations:
        steps = _steps_to(asked.generations, plan, state)
        watcher.say(
            f"A budget sets this run's length, so those generations are taken as stop.agent_steps={steps}."
        )
        changes |= {"stop.agent_steps": steps, "stop.seconds": None}
        plan = replace(plan, settings=changed(plan.settings, changes))
    generations = plan.settings.generations or MAX_GENERATIONS
    if generations < max(state.reached):
        raise InputError(f"generations = {generations}: the run has already reached {max(state.reached)}")
    lengthened = "generations" in changes or (plan.is_paced and "stop" in nest(changes))
    if state.script is not None and lengthened and state.reached != state.goals:
        raise InputError(f"{folder} is an unfinished replay; finish it before changing its length")
    if state.script is None or lengthened:
        state.script, state.goals = None, [generations] * len(state.goals)
    return plan, state, changes


def _steps_to(generations: int, plan: Plan, state: State) -> int:
    """About the budget with which the islands that are still running live so many generations."""
    running = state.in_leg(state.leg)["island"].tolist() or range(len(state.reached))
    if generations < (reached := min(state.reached[island] for island in running)):
        raise InputError(f"generations = {generations}: the run has already reached {reached}")
    usual = [
        tally.steps / lived if lived else config.turns_in_a_generation
        for tally, lived, config in zip(state.tallies, state.reached, plan.configs, strict=True)
    ]
    more = sum(max(0, generations - state.reached[island]) * usual[island] for island in running)
    tuning = plan.settings.rules.tuning
    return math.ceil((state.agent_steps + more) / (1 - tuning.share * tuning.enabled))
