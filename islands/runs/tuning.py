"""The last stage of training: the rule-pool actor grows its rules, and learns their strengths."""

from typing import Any

import numpy as np

from islands.cluster.coordinator import Coordinator
from islands.evaluators.controller import Controller
from islands.evaluators.rng import Stream, generator
from islands.evolution.pacing import Leg
from islands.evolution.plan import Plan
from islands.results.format_1_rules import books_from_progress, is_of_format_1
from islands.rules.matching import Matcher
from islands.rules.table import GOOD
from islands.rules.tuning import antecedents
from islands.rules.tuning.controller import Sampler
from islands.rules.tuning.memory import Memory
from islands.rules.tuning.rulebook import Rulebook
from islands.rules.tuning.tuner import Schedule, Tuner

CALL_SECONDS = 2.0  # at most this much is done again after a loss


def tune(coordinator: Coordinator) -> dict[str, Rulebook] | None:
    """The tuned controllers by name, or None if the run was interrupted first."""
    plan, state, watcher = coordinator.plan, coordinator.state, coordinator.watcher
    settings, spaces, rounds = plan.settings.rules.tuning, plan.spaces, _rounds(plan)
    if not (settings.enabled and state.pool["count"][:, GOOD].any()):
        return {}
    if not settings.rounds:
        chosen, shares = antecedents.from_pool(state.pool, spaces, settings.antecedents)
        return {"rules-tuned": Rulebook(Memory(spaces), chosen, shares, chosen)}
    if state.tuning and is_of_format_1(state.tuning):
        if state.tuning["round"] >= rounds:
            return books_from_progress(spaces, state.tuning)
        state.tuning = None
    tuner = (
        _resumed(plan, state.tuning)
        if state.tuning
        else Tuner.begin(_schedule(plan), _first_book(plan, state.pool))
    )
    watcher.stage("tuning rules")
    paced = coordinator.race.tuning_legs(lambda: tuner.progress["agent_steps"])
    for leg in paced if plan.is_paced else [Leg(0, rounds, 0.0, 1.0)]:
        while tuner.has_room(leg):
            if watcher.interrupted:
                coordinator.checkpoint()
                return None
            tuner = coordinator.pool.ask("tune", tuner, leg, CALL_SECONDS)
            coordinator.tuned(now := tuner.progress)
            if plan.is_paced:  # only a guess
                rounds = round(now["round"] / max(leg.progress(now["agent_steps"], 0), 1e-3))
            watcher.tuned(now["round"], rounds, now["curve"][-1][1])
    coordinator.tuned(tuner.progress)  # the last legs may have had no room, and are still to be saved
    coordinator.checkpoint()
    return tuner.books()


def closing_controllers(plan: Plan, pool: np.ndarray) -> list[Controller]:
    """One of each type that the rules will play as, in that order."""
    rules, none = plan.settings.rules, pool[:0]
    if not (rules.enabled and any(config.representation.gives_rules for config in plan.configs)):
        return []
    found: list[Controller] = []
    if rules.tuning.enabled:
        book = _first_book(plan, none)
        found = [Tuner.begin(_schedule(plan), book).learner(), Sampler(plan.spaces, book)]
    return found + [Matcher(plan.spaces, none["key"], np.zeros(0))] * rules.matching


def check_progress(progress: dict[str, Any], plan: Plan) -> None:
    """Raise ValueError unless the plan can go on from it."""
    if is_of_format_1(progress):
        books_from_progress(plan.spaces, progress)
    else:
        _resumed(plan, progress).check()


def _rounds(plan: Plan) -> int:
    settings = plan.settings.rules.tuning
    return settings.rounds + (settings.pruning_rounds if settings.size else 0)


def _schedule(plan: Plan) -> Schedule:
    settings = plan.settings.rules.tuning
    return Schedule(
        plan.settings.seed,
        limit=None if settings.source == "random" else settings.antecedents,
        learning=settings.rounds / max(1, _rounds(plan)),
        in_rounds=not plan.is_paced,
        payment=plan.payment,
        **settings.model_dump(include=set(Schedule._fields)),
    )


def _memory(plan: Plan) -> Memory:
    settings = plan.settings.rules.tuning
    return Memory(plan.spaces, settings.context, min(settings.observations, settings.context))


def _resumed(plan: Plan, progress: dict[str, Any]) -> Tuner:
    return Tuner(_schedule(plan), _memory(plan), progress)


def _first_book(plan: Plan, pool: np.ndarray) -> Rulebook:
    settings, memory = plan.settings.rules.tuning, _memory(plan)
    if settings.source == "random":
        return antecedents.at_random(
            memory, settings.antecedents, generator(plan.settings.seed, Stream.TUNING)
        )
    return antecedents.to_grow(memory, settings.antecedents, pool[: None if settings.source == "pool" else 0])
