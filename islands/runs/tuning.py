"""The last stage of training: the rule-pool actor learns its rules' strengths."""

from islands.cluster.coordinator import Coordinator
from islands.evaluators.rng import Stream, generator
from islands.rules.table import GOOD
from islands.rules.tuning import antecedents
from islands.rules.tuning.rulebook import Contexts, Rulebook
from islands.rules.tuning.tuner import Schedule, Tuner

CALL_SECONDS = 2.0  # at most this much is done again after a loss


def tune(coordinator: Coordinator) -> dict[str, Rulebook] | None:
    """The tuned controllers by name, or None if the run was interrupted first."""
    plan, state, watcher = coordinator.plan, coordinator.state, coordinator.watcher
    settings, spaces, seed = plan.settings.rules.tuning, plan.spaces, plan.settings.seed
    if not (settings.enabled and state.pool["count"][:, GOOD].any()):
        return {}
    chosen, shares = antecedents.from_pool(state.pool, spaces, settings.antecedents)
    if not settings.rounds:
        return {"rules-tuned": Rulebook(chosen, Contexts(len(spaces.actions), 0), shares[None])}
    if settings.source == "random":
        chosen = antecedents.at_random(spaces, settings.antecedents, generator(seed, Stream.TUNING))
    schedule = Schedule(seed, payment=plan.payment, **settings.model_dump(include=set(Schedule._fields)))
    tuner = (
        Tuner(schedule, spaces, state.tuning)
        if state.tuning
        else Tuner.begin(schedule, spaces, chosen, settings.context)
    )
    watcher.stage("tuning rules")
    while not (tuner.done or watcher.interrupted):
        tuner = coordinator.pool.ask("tune", tuner, CALL_SECONDS)
        coordinator.tuned(tuner.progress)
        watcher.tuned(tuner.progress["round"], tuner.total_rounds, tuner.progress["curve"][-1][1])
    coordinator.checkpoint()
    return tuner.books() if tuner.done else None
