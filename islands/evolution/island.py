"""The one generation loop. An island is a function of its seed and of the migrants that it took in."""

import time
from copy import deepcopy

import numpy as np

from islands.evaluators.batches import Evaluators
from islands.evaluators.rng import Stream, common_episodes, generator
from islands.evolution import records, scoring, validator
from islands.evolution.config import IslandConfig
from islands.evolution.pacing import Leg, by_doubling
from islands.evolution.records import Intakes, Parcel, Report, Snapshot, Tally
from islands.evolution.rule_extractor import RuleExtractor
from islands.evolution.scoring import Effort, Exploration, Played
from islands.programs.genomes import join, take
from islands.search.nsga2 import best_front
from islands.search.population import Population, by_first_objective
from islands.search.search import Candidates, Scored, as_plain_data

DIVERSITY_SAMPLE = 16
CHALLENGERS = 2  # before a race is judged: of the population, and as many that the search adds


class Island:
    """It scores what its search asks for, and keeps migration and the records. `population` is best first."""

    population: Population

    def __init__(self, config: IslandConfig, number: int, evaluators: Evaluators, snapshot: Snapshot) -> None:
        self.config, self.search, self.number, self.evaluators = config, config.search, number, evaluators
        self.generation, self.archive = snapshot.generation, snapshot.archive
        self.tally, self.leader = snapshot.tally, snapshot.leader
        self.state = deepcopy(dict(snapshot.search))
        if snapshot.population is not None:
            self.population = snapshot.population
        self.extractor = RuleExtractor(config, number, evaluators)
        self._clear_records()

    def live_a_generation(self, arrivals: list[Parcel], leg: Leg | None = None) -> None:
        config, search = self.config, self.search
        self.state["progress"] = self.progress(leg)
        rng = generator(config.settings.seed, Stream.BREEDING, self.number, self.generation)
        exploration = Exploration(config, self.evaluators, self.number, self.generation)
        search.explore(exploration, self.state)
        trials: list[Played | Effort] = [*exploration.efforts]
        while not (candidates := self.ask(rng)).final:
            trials.append(played := self.score(candidates, []))
            self.tell(played, search.rank(played.population))

        played = self.score(candidates, arrivals)
        survivors = self.admit(arrivals, played.population, search.rank(played.population), rng)
        self.population = self.tell(played, survivors)
        self.state = as_plain_data(self.state, search)

        replayed = self.extractor.add(played, self.generation)
        if config.sends_after(self.generation):
            self.send_migrants(rng)
        if len(config.goal.names) > 1 and (self.generation + 1) % config.settings.archive.interval == 0:
            validated = self.update_archive()
            trials += [] if config.settings.generations else [validated]  # a budget pays for it
        self.record(trials, played, len(played.genomes) - len(candidates.genomes), replayed, rng)
        self.validate(is_judged=leg is not None and leg.judged and not self.has_room(leg))
        self.generation += 1

    def progress(self, leg: Leg | None) -> float:
        """Never by `generations`, so that more of them leave the earlier ones as they were."""
        settings, (steps, last, _) = self.config.settings, self.tally
        if leg is None and settings.stop.agent_steps:
            leg = Leg(0, settings.stop.agent_steps // settings.islands.count, 0.0, 1.0)
        return leg.progress(steps, last) if leg else by_doubling(self.generation)

    def has_room(self, leg: Leg | None) -> bool:
        return leg is None or leg.has_room(self.tally.steps, self.tally.last)

    def ask(self, rng: np.random.Generator) -> Candidates:
        """The first generation is the programs that the run starts from, filled up with random ones."""
        if self.generation:
            return self.config.checked(self.search.ask(self.population, self.state, rng))
        genomes = self.config.representation.random(self.search.config.size, rng)
        given = self.population.genomes[: len(genomes)] if hasattr(self, "population") else genomes[:0]
        return self.config.checked(Candidates(join([given, genomes[len(given) :]])))

    def score(self, candidates: Candidates, arrivals: list[Parcel]) -> Played:
        genomes = join([candidates.genomes, *(parcel.genomes for parcel in arrivals)])
        episodes = scoring.training_episodes(
            self.config, self.number, self.generation, len(genomes), candidates.episodes
        )
        return scoring.play(self.config, self.evaluators, genomes, "training", *episodes)

    def tell(self, played: Played, order: np.ndarray) -> Population:
        scored = Scored(played.population.take(order), played.episode_costs[order], order)
        self.search.tell(scored, self.state)
        return scored.population

    def admit(
        self, arrivals: list[Parcel], scored: Population, order: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The survivors among `order`. Migrants, which are the last rows of `scored`, replace up to half."""
        size = self.search.config.size
        if not arrivals:
            return order[:size]
        log = np.concatenate([parcel.log(self.number, records.OUTCOMPETED) for parcel in arrivals])
        first = len(order) - len(log)
        residents = order[order < first][:size]
        migrants = order[order >= first][: len(residents) // 2]
        leaving = np.unique(self.config.replaced(scored.costs[residents], len(migrants), rng))
        migrants = migrants[: len(leaving)]
        log["arrived"], log["arrival_score"] = self.generation, self.scores(scored)[first:]
        log["fate"][migrants - first] = records.JOINED
        self._migrations.append(log)
        return order[np.isin(order, np.concatenate([np.delete(residents, leaving), migrants]))]

    def send_migrants(self, rng: np.random.Generator) -> None:
        count = min(self.config.settings.migration.count, len(self.population.costs))
        leaving = self.population.take(self.config.emigrants(self.population.costs, count, rng))
        self._parcels.append(Parcel(self.generation, self.number, leaving.genomes, self.scores(leaving)))

    def update_archive(self) -> Played:
        """Training scores come from different episodes, so the archive compares on common ones."""
        size = self.config.settings.archive.size
        front = self.population.take(best_front(self.population, size))
        scored = (played := scoring.validate(self.config, self.evaluators, front.genomes)).population
        both = Population.join([self.archive, scored] if self.archive else [scored])
        self.archive = both.take(best_front(both, size))
        return played

    def validate(self, is_judged: bool) -> None:
        config, (steps, last, validated) = self.config, self.tally
        if not (is_judged or validator.is_due(config, self.tally, self.generation)):
            return
        ranked = (
            self.population.take(by_first_objective(self.population))
            if config.goal.names[1:]
            else self.population
        )
        genomes = ranked.genomes[: CHALLENGERS if is_judged else 1]
        if is_judged and (added := self.search.finalists(self.population, self.state)) is not None:
            genomes = config.checked(Candidates(join([genomes, added[:CHALLENGERS]]))).genomes
        self.leader, spent = validator.challenge(config, self.evaluators, self.leader, genomes, is_judged)
        self.tally = Tally(steps + spent, last, validated + spent)
        when = self.number, self.generation, self.tally.steps
        self._checks.append(
            (*when, *config.appraisal(self.leader.genomes, self.leader.means), time.monotonic())
        )

    def scores(self, population: Population) -> np.ndarray:
        sign = self.config.goal.sign(self.config.goal.names[0])
        return np.where(np.isfinite(population.violation), sign * population.costs[:, 0], np.nan)

    def record(
        self,
        trials: list[Played | Effort],
        final: Played,
        arrivals: int,
        replayed: int,
        rng: np.random.Generator,
    ) -> None:
        population, rounds = self.population, [*trials, final]
        order = by_first_objective(population)[: max(1, np.isfinite(population.violation).sum())]
        scores, turns = self.scores(population)[order], np.concatenate([one.turns for one in rounds])
        sample = rng.permutation(len(population.genomes))[:DIVERSITY_SAMPLE]
        genes = self.config.representation.genes(take(population.genomes, sample))
        faulty = np.isinf(final.population.violation).sum()
        self._history.append(
            (
                *(self.number, self.generation, scores[0], scores.mean(), scores[-1]),
                *(population.violation[order[0]], 0, (genes[1:] != genes[:-1]).mean(), faulty),
                *(arrivals, len(turns), turns.sum(), replayed, time.monotonic()),
            )
        )
        last = max(1, int(turns.sum()))
        self.tally = Tally(self.tally.steps + last, last, self.tally.validated)
        self._scoring_seconds += sum(one.seconds for one in rounds)
        self._leaders.append(take(population.genomes, order[:1]))

    def advance(self, until: int, intakes: Intakes, save: bool, leg: Leg | None = None) -> Report:
        """Live up to generation `until`, or to the end of the leg.

        The report's `seconds` count back from its end. Rules leave only with a snapshot: a restored island
        makes those since its last one again.
        """
        self._clear_records()
        leader = self.leader
        while self.generation < until and self.has_room(leg):
            self.live_a_generation(intakes.get(self.generation, []), leg)
        save = save or not self.has_room(leg)
        rules, history = self.extractor.collect() if save else [], np.array(self._history, records.HISTORY)
        if self._leaders:
            history["best_size"] = self.config.representation.sizes(join(self._leaders))
        checks = np.array(self._checks, records.CHECK)
        for rows in (history, checks):
            rows["seconds"] -= time.monotonic()
        migrations = np.concatenate([np.zeros(0, records.MIGRATION), *self._migrations])
        snapshot, news = self.snapshot() if save else None, None if self.leader is leader else self.leader
        return Report(
            history,
            migrations,
            self._parcels,
            rules,
            snapshot,
            self._scoring_seconds,
            self.tally,
            checks,
            news,
        )

    def use(self, evaluators: Evaluators) -> None:
        self.evaluators = self.extractor.evaluators = evaluators

    def snapshot(self) -> Snapshot:
        state = deepcopy([*self.state.items()])  # the search goes on writing into its own
        return Snapshot(self.generation, self.population, self.archive, state, self.tally, self.leader)

    def _clear_records(self) -> None:
        self._history: list[tuple[float, ...]] = []
        self._checks: list[tuple[float, ...]] = []
        self._migrations: list[np.ndarray] = []
        self._parcels: list[Parcel] = []
        self._leaders: list[np.ndarray] = []  # each generation's best: sizes are cheaper all at once
        self._scoring_seconds = 0.0


def restore(
    config: IslandConfig,
    number: int,
    evaluators: Evaluators,
    snapshot: Snapshot,
    until: int,
    intakes: Intakes,
    leg: Leg | None = None,
) -> Island:
    """An island at generation `until`: from its snapshot, it lives the same generations again."""
    if local := evaluators.local:  # the others may be busy compiling for the baselines
        _warm_up(config, local)
    _warm_up(config, evaluators)
    island = Island(config, number, evaluators, snapshot)
    if island.generation < until:
        island.advance(until, intakes, False, leg)
    return island


def _warm_up(config: IslandConfig, evaluators: Evaluators) -> None:
    """Load the compiled code, so that it counts as start-up and not as the first generation."""
    genomes = config.checked(Candidates(config.representation.random(evaluators.count, generator(0)))).genomes
    episodes = common_episodes(0, Stream.SAMPLING, 1, len(genomes))
    extractor = RuleExtractor(config, 0, evaluators)
    played = scoring.play(config, evaluators, genomes, "training", *episodes)
    config.search.rank(played.population)
    config.search.explore(Exploration(config, evaluators, 0, 0, most=1), {})
    scoring.on_validation(config, evaluators, genomes[:1], slice(evaluators.count))
    extractor.add(played, 0)
    extractor.collect()
