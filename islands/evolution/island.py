"""The one generation loop. An island is a function of its seed and of the migrants that it took in."""

import time

import numpy as np

from evaluators.batches import Evaluators
from evaluators.rng import Stream, generator
from islands.evolution import records, scoring
from islands.evolution.givers import Givers
from islands.evolution.members import Members, by_first_objective, join, take
from islands.evolution.nsga2 import best_front
from islands.evolution.recipe import Recipe
from islands.evolution.records import Intakes, Parcel, Report, Snapshot

DIVERSITY_SAMPLE = 16


class Island:
    """`members` is always sorted, best first."""

    members: Members

    def __init__(self, recipe: Recipe, number: int, evaluators: Evaluators, snapshot: Snapshot) -> None:
        self.recipe, self.number, self.evaluators = recipe, number, evaluators
        self.generation, members, self.archive = snapshot
        if members is not None:
            self.members = members
        self.givers = Givers(recipe, number, evaluators)
        self._history: list[tuple[float, ...]] = []
        self._migrations: list[np.ndarray] = []
        self._parcels: list[Parcel] = []
        self._scoring_seconds = 0.0
        self._screened = np.zeros(0, np.int64)  # the turns of this generation's candidates
        self._leaders: list[np.ndarray] = []  # each generation's best: sizes are cheaper all at once

    def live_a_generation(self, arrivals: list[Parcel]) -> None:
        recipe = self.recipe
        rng = generator(recipe.settings.seed, Stream.BREEDING, self.number, self.generation)
        residents = self.offspring(rng) if self.generation else [self.founders(rng)]
        genomes = join([*residents, *(parcel.genomes for parcel in arrivals)])

        episodes = scoring.training_episodes(recipe, self.number, self.generation, len(genomes))
        played = scoring.play(recipe, self.evaluators, genomes, "training", *episodes)
        self.members = played.members.take(self.survivors(played.members, arrivals, rng))

        replayed = self.givers.add(played, self.generation)
        if recipe.sends_after(self.generation):
            self.send_migrants(rng)
        if len(recipe.goal.names) > 1 and (self.generation + 1) % recipe.settings.archive.interval == 0:
            self.update_archive()
        self.record(played, len(genomes) - sum(map(len, residents)), replayed, rng)
        self.generation += 1

    def offspring(self, rng: np.random.Generator) -> list[np.ndarray]:
        """Children come first, so that they win ties and neutral changes can drift."""
        recipe, genomes = self.recipe, self.members.genomes
        count = recipe.children * recipe.settings.training.candidates
        children = recipe.breed(take(genomes, recipe.parents(self.members.costs, count, rng)), rng)
        return [children if count == recipe.children else self.screen(children), genomes[: recipe.kept]]

    def screen(self, candidates: np.ndarray) -> np.ndarray:
        """Most children are worse than their parents, and one episode is enough to tell."""
        episode = scoring.screening_episode(self.recipe, self.number, self.generation, len(candidates))
        played = scoring.play(self.recipe, self.evaluators, candidates, "training", *episode)
        self._screened = played.turns
        self._scoring_seconds += played.seconds
        return take(candidates, self.recipe.order(played.members)[: self.recipe.children])

    def founders(self, rng: np.random.Generator) -> np.ndarray:
        genomes = self.recipe.representation.random(self.recipe.settings.islands.population, rng)
        given = self.members.genomes[: len(genomes)] if hasattr(self, "members") else genomes[:0]
        return join([given, genomes[len(given) :]])

    def survivors(self, scored: Members, arrivals: list[Parcel], rng: np.random.Generator) -> np.ndarray:
        """Positions in `scored`, best first. Migrants, which are its last rows, replace up to half."""
        recipe, population = self.recipe, self.recipe.settings.islands.population
        order = recipe.order(scored)
        if not arrivals:
            return order[:population]
        log = np.concatenate([parcel.log(self.number, records.OUTCOMPETED) for parcel in arrivals])
        first = len(order) - len(log)
        residents, migrants = order[order < first][:population], order[order >= first][: population // 2]
        leaving = np.unique(recipe.replaced(scored.costs[residents], len(migrants), rng))
        migrants = migrants[: len(leaving)]
        log["arrived"], log["arrival_score"] = self.generation, self.scores(scored)[first:]
        log["fate"][migrants - first] = records.JOINED
        self._migrations.append(log)
        return order[np.isin(order, np.concatenate([np.delete(residents, leaving), migrants]))]

    def send_migrants(self, rng: np.random.Generator) -> None:
        count = self.recipe.settings.migration.count
        leaving = self.members.take(self.recipe.emigrants(self.members.costs, count, rng))
        self._parcels.append(Parcel(self.generation, self.number, leaving.genomes, self.scores(leaving)))

    def update_archive(self) -> None:
        """Training scores come from different episodes, so the archive compares on common ones."""
        size = self.recipe.settings.archive.size
        front = self.members.take(best_front(self.members, size))
        scored = scoring.validate(self.recipe, self.evaluators, front.genomes).members
        both = Members.join([self.archive, scored] if self.archive else [scored])
        self.archive = both.take(best_front(both, size))

    def scores(self, members: Members) -> np.ndarray:
        goal = self.recipe.goal
        return np.where(
            np.isfinite(members.violation), goal.sign(goal.names[0]) * members.costs[:, 0], np.nan
        )

    def record(self, played: scoring.Played, arrivals: int, replayed: int, rng: np.random.Generator) -> None:
        members, representation = self.members, self.recipe.representation
        order = by_first_objective(members)[: max(1, np.isfinite(members.violation).sum())]
        scores = self.scores(members)[order]
        sample = rng.permutation(len(members.genomes))[:DIVERSITY_SAMPLE]
        genes = representation.genes(take(members.genomes, sample))
        self._history.append(
            (
                *(self.number, self.generation, scores[0], scores.mean(), scores[-1]),
                members.violation[order[0]],
                *(0, (genes[1:] != genes[:-1]).mean()),
                *(
                    np.isinf(played.members.violation).sum(),
                    arrivals,
                    len(played.turns) + len(self._screened),
                ),
                *(played.turns.sum() + self._screened.sum(), replayed, time.monotonic()),
            )
        )
        self._scoring_seconds += played.seconds
        self._leaders.append(take(members.genomes, order[:1]))

    def advance(self, until: int, intakes: Intakes, save: bool) -> Report:
        """Live up to generation `until`. The report's `seconds` count back from its end.

        Rules leave only with a snapshot: a restored island makes those since its last one again.
        """
        self._history, self._migrations, self._parcels, self._leaders = [], [], [], []
        self._scoring_seconds = 0.0
        while self.generation < until:
            self.live_a_generation(intakes.get(self.generation, []))
        rules, history = self.givers.collect() if save else [], np.array(self._history, records.HISTORY)
        if self._leaders:
            history["best_size"] = self.recipe.representation.sizes(join(self._leaders))
        history["seconds"] -= time.monotonic()
        migrations = np.concatenate([np.zeros(0, records.MIGRATION), *self._migrations])
        snapshot = Snapshot(self.generation, self.members, self.archive) if save else None
        return Report(history, migrations, self._parcels, rules, snapshot, self._scoring_seconds)


def restore(
    recipe: Recipe, number: int, evaluators: Evaluators, snapshot: Snapshot, until: int, intakes: Intakes
) -> Island:
    """An island at generation `until`: from its snapshot, it lives the same generations again."""
    _warm_up(recipe, evaluators)
    island = Island(recipe, number, evaluators, snapshot)
    island.advance(until, intakes, save=False)
    return island


def _warm_up(recipe: Recipe, evaluators: Evaluators) -> None:
    """Load the compiled code, so that it counts as start-up and not as the first generation."""
    genomes = recipe.representation.random(evaluators.count, generator(0))
    episodes = scoring.common_episodes(0, Stream.SAMPLING, 1, len(genomes))
    givers = Givers(recipe, 0, evaluators)
    played = scoring.play(recipe, evaluators, genomes, "training", *episodes)
    recipe.order(played.members)
    givers.add(played, 0)
    givers.collect()
