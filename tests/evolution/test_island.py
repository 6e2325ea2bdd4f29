import numpy as np
import pytest

from islands import InputError
from islands.evaluators.local import LocalEvaluators
from islands.evaluators.rng import Stream, common_episodes
from islands.evolution import records, scoring
from islands.evolution.island import Island
from islands.evolution.plan import make_plan
from islands.evolution.records import Snapshot
from islands.search.selection import tournament
from islands.settings.load import load_settings

SMALL = {"representation": "gnp", "islands.population": 20, "training.episodes": 2, "rules.enabled": False}


def plan_of(**changes):
    return make_plan(load_settings(SMALL, {key.replace("__", "."): value for key, value in changes.items()}))


def island_of(plan, number):
    return Island(
        plan.configs[number], number, LocalEvaluators(plan.problem.environment, plan.spaces), Snapshot()
    )


@pytest.mark.parametrize(
    ("topology", "count", "expected"),
    [
        ("ring", 3, [[1], [2], [0]]),
        ("ring", 1, [[]]),
        ("star", 3, [[1, 2], [0], [0]]),
        ("complete", 3, [[1, 2], [0, 2], [0, 1]]),
        ("torus", 6, [[1, 2, 3], [0, 2, 4], [0, 1, 5], [0, 4, 5], [1, 3, 5], [2, 3, 4]]),
    ],
)
def test_topologies(topology, count, expected):
    assert plan_of(migration__topology=topology, islands__count=count).destinations == expected


def test_migrants_go_only_to_islands_of_their_kind():
    mixed = {
        "islands__count": 4,
        "islands__overrides": {n: {"representation": "decision-tree"} for n in (1, 3)},
    }
    assert plan_of(**mixed).destinations == [[2], [3], [0], [1]]
    assert plan_of(**mixed, migration={"topology": "edges", "edges": [[3, 1]]}).destinations == [
        [],
        [],
        [],
        [1],
    ]
    with pytest.raises(InputError, match="islands 0 and 1 hold different kinds"):
        plan_of(**mixed, migration={"topology": "edges", "edges": [[0, 1]]})


def test_a_tournament_of_seven_picks_by_the_known_law():
    picked = tournament(7, np.zeros((10, 1)), 200_000, np.random.default_rng(0))
    expected = -np.diff((1 - np.arange(11) / 10) ** 7)
    assert np.bincount(picked, minlength=10) / 200_000 == pytest.approx(expected, abs=0.004)


def test_training_worlds_are_fixed_or_fresh_and_never_validation_or_test_worlds():
    def worlds(fresh, island, generation):
        return set(
            scoring.training_episodes(plan_of(training__fresh=fresh).configs[0], island, generation, 1)[0]
        )

    assert worlds(False, 0, 0) == worlds(False, 0, 9)
    shared = plan_of(training__shared=True).configs[0]
    assert set(scoring.training_episodes(shared, 1, 9, 1)[0]) == worlds(True, 0, 9)
    unseen = [set(common_episodes(0, stream, 2, 1)[0]) for stream in (Stream.VALIDATION, Stream.TEST)]
    assert len(set().union(worlds(True, 0, 0), worlds(True, 0, 9), worlds(True, 1, 0), *unseen)) == 10


def test_migrants_are_scored_on_their_new_island_replace_its_worst_and_breed():
    plan = plan_of(
        islands__overrides={0: {"population": 100}},
        gnp__epsilon=0,
        gnp__alpha=0,
        migration__interval=40,
        training__episodes=12,
    )
    (parcel,) = island_of(plan, 0).advance(40, {}, False).parcels
    alone, joined = island_of(plan, 1), island_of(plan, 1)
    alone.advance(1, {}, False)
    log = joined.advance(1, {0: [parcel]}, False).migrations

    episodes = scoring.training_episodes(plan.configs[1], 1, 0, 2)
    here = scoring.play(plan.configs[1], joined.evaluators, parcel.genomes, "testing", *episodes)
    assert (
        log["arrival_score"].tolist() == (-here.population.costs[:, 0]).tolist() != log["home_score"].tolist()
    )
    assert log["fate"].tolist() == [records.JOINED] * 2
    expected = [*alone.population.genomes[:-2], *parcel.genomes]
    assert sorted(g.tobytes() for g in joined.population.genomes) == sorted(g.tobytes() for g in expected)

    joined.advance(8, {}, False)
    assert (
        joined.population.genomes["link"] == parcel.genomes["link"][0]
    ).mean() > 0.7  # strangers share 1/60


def test_a_flood_of_migrants_replaces_half_at_most():
    plan = plan_of(migration__count=20, migration__interval=1)
    parcels = island_of(plan, 0).advance(2, {}, False).parcels
    island = island_of(plan, 1)
    log = island.advance(1, {0: parcels}, False).migrations
    assert np.bincount(log["fate"]).tolist() == [10, 30] and len(island.population.genomes) == 20
    assert (
        log["arrival_score"][log["fate"] == records.JOINED].min()
        >= log["arrival_score"][log["fate"] > 0].max()
    )


def test_elites_go_on_unchanged():
    island = island_of(
        plan_of(training__fresh=False, gnp__epsilon=0, gnp__alpha=0, gnp__mutation_rate=0.5), 0
    )
    best = island.advance(15, {}, False).history["best"]
    assert (np.diff(best) >= 0).all() and best[-1] > best[0]


def test_screening_keeps_the_better_children_and_counts_its_steps():
    plain, screened = (island_of(plan_of(training__candidates=n, gnp__mutation_rate=1), 0) for n in (1, 10))
    without, history = (island.advance(12, {}, False).history for island in (plain, screened))
    assert history["agent_steps"].tolist() == [20 * 2 * 900] + [(20 * 2 + 150) * 900] * 11
    assert history["mean"][1:].mean() > 1.2 * without["mean"][1:].mean()
