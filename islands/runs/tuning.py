"""The last stage of training: the rule-pool actor learns its rules' strengths."""

from evaluators.rng import Stream, generator
from islands.cluster.coordinator import Coordinator
from rules.table import GOOD
from rules.tuning import antecedents
from rules.tuning.rulebook import Contexts, Rulebook
from rules.tuning.tuner import Course, Tuner

CALL_SECONDS = 2.0  # at most this much is done again after a loss


def tune(coordinator: Coordinator) -> dict[str, Rulebook] | None:
    """The tuned controllers by name, or None if the run was interrupted first."""
    plan, state, watcher = coordinator.plan, coordinator.state, coordinator.watcher
    settings, senses, seed = plan.settings.rules.tuning, plan.senses, plan.settings.seed
    if not (settings.enabled and state.pool["count"][:, GOOD].any()):
        return {}
    chosen, shares = antecedents.from_pool(state.pool, senses, settings.antecedents)
    if not settings.rounds:
        return {"rules-tuned": Rulebook(chosen, Contexts(len(senses.actions), 0), shares[None])}
    if settings.source == "random":
        chosen = antecedents.at_random(senses, settings.antecedents, generator(seed, Stream.TUNING))
    course = Course(seed, payment=plan.payment, **settings.model_dump(include=set(Course._fields)))
    tuner = (
        Tuner(course, senses, state.tuning)
        if state.tuning
        else Tuner.begin(course, senses, chosen, settings.context)
    )
    watcher.stage("tuning rules")
    while not (tuner.done or watcher.interrupted):
        tuner = coordinator.pool.ask("tune", tuner, CALL_SECONDS)
        coordinator.tuned(tuner.progress)
        watcher.tuned(tuner.progress["round"], tuner.total_rounds, tuner.progress["curve"][-1][1])
    coordinator.checkpoint()
    return tuner.books() if tuner.done else None
