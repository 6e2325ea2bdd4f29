import numpy as np
import pytest

import islands
from islands.cluster.watcher import Watcher
from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.environment import Environment
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.evolution.pacing import Leg
from islands.programs.rule_sets.tuned_view import TunedView
from islands.results.rule_tables import books_from_table, books_to_table
from islands.rules.keys import ABSENT, Codec
from islands.rules.table import GOOD, rule_dtype
from islands.rules.tuning import antecedents
from islands.rules.tuning.controller import Sampler
from islands.rules.tuning.growth import children
from islands.rules.tuning.learner import Learner, vote_dtype
from islands.rules.tuning.memory import ACTION, UNCHANGED, Fact, Memory
from islands.rules.tuning.rulebook import Rulebook
from islands.rules.tuning.tuner import Schedule, Tuner
from islands.rules.tuning.worth import centred
from islands.runs import tuning
from islands.views.policies.base import Seen
from islands.views.view import Past


class Recall(Environment):
    """Pays `right` where the sign is not the one of two steps ago, and `left` where it is.

    No one condition tells anything about that. The second objective spells the signs and the actions.
    """

    judgments = {"sign": ("no", "yes")}
    actions = ("left", "right")
    objectives = {"reward": "max", "spelt": "max"}

    def __init__(self, steps=40, pay=100.0, wage=0.0):
        self.wage = wage
        self.steps, self.pay, self.signs, self.spelt = steps, pay, 0, 0

    def observe(self, agent, judgments, measurements):
        self.signs = 2 * self.signs % 8 + self.randint(2)
        judgments[0] = self.signs % 2

    def act(self, agent, action):
        self.spelt = (4 * self.spelt + 2 * (self.signs % 2) + np.int64(action)) % 4**20
        return self.wage + self.pay * (action == (self.signs % 2 != self.signs // 4))

    def outcome(self, objectives):
        objectives[1] = self.spelt


SPACES = Spaces.of(Recall())
MEMORY = Memory(SPACES, 3, 2)
NO_POOL = np.zeros(0, rule_dtype(1))


def book_of(rows, strengths):
    rows = np.array(rows, np.int16)
    return Rulebook(MEMORY, rows, np.array(strengths, np.float32), np.full_like(rows[:, :1], ABSENT))


def asking(conditions):
    return [conditions.get(fact, ABSENT) for fact in MEMORY.facts]


def play(controller, environment, episodes):
    worlds = keys(9, np.arange(episodes))
    return Arena(environment).play(Batch(controller, worlds, keys(worlds, 1)[None]))


def mean_score(book, environment=None, episodes=200):
    return play(Sampler(SPACES, book), environment or Recall(), episodes).objectives[..., 0].mean()


def turns_of(spelt, steps):
    """Each turn's facts, read directly from the episode, and its action."""
    signs, actions = zip(
        *(divmod(int(digit), 2) for digit in np.base_repr(int(spelt), 4).zfill(steps)), strict=True
    )
    for now, action in enumerate(actions):
        facts = []
        for ago, about in MEMORY.facts:
            then = now - ago
            known = (
                {ACTION: actions[then], UNCHANGED: signs[then] == signs[min(then + 1, now)]}
                if then >= 0
                else {}
            )
            facts.append(2 if then < 0 else known.get(about, signs[then]))
        yield np.array(facts), action


def tuned(legs=None, limit=20, seconds=np.inf, pay=100.0):
    schedule = Schedule(0, 8, 0.2, 0.5, limit, 4, 2 / 3, in_rounds=legs is None)
    tuner, arena = Tuner.begin(schedule, antecedents.to_grow(MEMORY, 20, NO_POOL)), Arena(Recall(pay=pay))
    for leg in legs or [Leg(0, 150, 0.0, 1.0)]:
        while tuner.has_room(leg):
            tuner = tuner.advanced(arena, leg, seconds)
    return tuner


def sentences(books, name):
    table = TunedView(SPACES, books, NO_POOL, name).table(None).to_pylist()
    return [(row["rule"], row["strength"]) for row in table if not row["pruned"]]


def test_matching_strengths_are_summed_and_drawn_by_softmax():
    rows = [asking({}), asking({Fact(1, ACTION): 2}), asking({Fact(1, ACTION): 0}), asking({Fact(2, 0): 1})]
    book = book_of(rows, [[0, 0.5], [0, 1], [50, 0], [50, 0]])  # the last two do not hold in a first step
    rights = play(Sampler(SPACES, book), Recall(1), 40_000).objectives[0, :, 1] % 2
    assert rights.mean() == pytest.approx(1 / (1 + np.exp(-1.5)), abs=0.006)


@pytest.mark.parametrize("count", [1, 64, 1024, 2500])
def test_compiled_and_exported_rules_hold_where_a_direct_reading_says(count):
    rng = np.random.default_rng(count)
    rows = np.where(rng.random((count, 9)) < 0.3, rng.integers(3, size=(count, 9)), ABSENT)
    rows[0], rows[:, 0] = ABSENT, np.minimum(rows[:, 0], 1)
    rows[:, [1, 2, 6, 7, 8]] = np.minimum(rows[:, [1, 2, 6, 7, 8]], 1)  # only an action is asked to be blank
    book = book_of(rows, 1e6 * rng.normal(size=(count, 2)))  # so strong that nothing is left to chance
    program = TunedView(SPACES, {"rules-tuned": book}, NO_POOL, "rules-tuned").program()
    for spelt in play(Sampler(SPACES, book), Recall(20), 10).objectives[0, :, 1]:
        memory = program.start
        for facts, action in turns_of(spelt, 20):
            holding = ((rows == facts) | (rows == ABSENT)).all(axis=1)
            exported, memory = program.step(program.read(facts[:1]), memory, rng)
            assert action == exported == book.strengths[holding].sum(axis=0).argmax()


def test_the_votes_add_up_to_the_gradient():
    rows = [asking({Fact(0, 0): now, Fact(2, 0): then}) for now in (0, 1) for then in (0, 1)]
    learner = Learner(SPACES, book_of(rows, [[0, 1, 0.5]] * 4), 0.0, 0.0)
    lesson = play(learner.but(reward_scale=100.0, price=0.3, most_votes=10**5), Recall(), 1000).result
    votes = lesson.votes
    assert 5000 < len(votes) < 30_000 and (votes["action"] != votes["rival"]).all()
    for row, gradient in zip(np.array(rows), lesson.gradient, strict=True):
        own = votes[((votes["facts"] == row) | (row == ABSENT)).all(axis=1)]
        assert 0.3 * own["weight"] @ np.where(own["action"], 1, -1) == pytest.approx(gradient[1], rel=0.05)


def test_an_antecedent_gains_the_condition_by_which_its_votes_differ_most():
    rng = np.random.default_rng(0)
    votes = np.zeros(5000, vote_dtype(MEMORY.blank))
    votes["facts"], votes["action"] = rng.integers(2, size=(5000, 9)), 1
    facts = votes["facts"]
    votes["weight"] = np.where(rng.random(5000) < 0.3 + 0.3 * facts[:, 0] * facts[:, 4], 1, -1)
    parents = np.array([asking({Fact(0, 0): 1}), asking({Fact(0, 0): 0})], np.int16)
    grown, gains = children(MEMORY, parents, votes)
    assert np.flatnonzero(grown[0] != ABSENT).tolist() == [0, 4] and gains[1] < 20
    weights, inside = votes["weight"][facts[:, 0] == 1], facts[facts[:, 0] == 1, 4] == 1
    excess, variance = (weights - weights.mean())[inside].sum(), inside.sum()
    assert gains[0] == pytest.approx(2 * excess**2 / (variance + 10))  # once for each action


def test_growth_finds_what_must_be_remembered_and_pruning_keeps_it():
    assert mean_score(tuned(limit=None).books()["rules-tuned"]) < 2200
    tuner = tuned()
    books = tuner.books()
    assert mean_score(books["rules-tuned"]) > 3800 and len(tuner.progress["antecedents"]) <= 20
    assert books["rules-compact"].size == len(sentences(books, "rules-compact")) == 4
    assert mean_score(books["rules-compact"]) > 3600
    assert any(" and, two steps ago, sign was " in rule for rule, _ in sentences(books, "rules-compact"))


def test_stopping_after_every_round_changes_nothing():
    whole, stopped = tuned().books(), tuned(seconds=0).books()
    assert sentences(whole, "rules-compact") == sentences(stopped, "rules-compact")


def test_legs_are_kept_to_and_a_budget_that_ends_early_still_prunes():
    tuner = tuned([Leg(0, 100, 0.0, 0.1), Leg(100, 200, 0.1, 0.2), Leg(200, 20_000, 0.3, 0.6)])
    assert 20_000 - 320 < tuner.progress["agent_steps"] <= 20_000
    assert tuner.books()["rules-compact"].size == 4 < tuner.books()["rules-tuned"].size


@pytest.mark.parametrize("pay", [100.0, 0.0])
def test_a_stored_rulebook_holds_the_same_rules(pay):
    books = tuned(pay=pay).books()
    stored = books_from_table(books_to_table(books, SPACES), SPACES)
    for name, book in books.items():
        assert bool(book.size) == bool(pay) and mean_score(stored[name]) == mean_score(book)
        assert np.array_equal(stored[name].antecedents, book.antecedents)
        assert sentences(stored, name) == sentences(books, name)


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ({}, "always"),
        ({(1, ACTION): 2}, "if it is the first step then"),
        ({(0, 0): 1, (1, 0): 0}, "if sign is yes and, one step ago, sign was no then"),
        (
            {(1, ACTION): 0, (2, ACTION): 1, (1, UNCHANGED): 1},
            "if it just did right, left and nothing changed then",
        ),
        (
            {(2, 0): 1, (2, ACTION): 0, (3, UNCHANGED): 0},
            "if two steps ago, sign was yes and it did left and, three steps ago, something changed then",
        ),
        (
            {(1, UNCHANGED): 0, (3, ACTION): 2},
            "if something changed in the last step and, three steps ago, it had not begun then",
        ),
    ],
)
def test_rules_are_read_as_sentences_also_once_stored(conditions, words):
    table = books_to_table({"rules-tuned": book_of([asking(conditions)], [[0, 2]])}, SPACES)
    assert sentences(books_from_table(table, SPACES), "rules-tuned") == [(f"{words} right", 2)]


@pytest.mark.parametrize(
    ("past", "total", "is_partial"),
    [
        (Past(), 1, False),
        (Past(actions=(1, 0)), 2 + 32, True),
        (Past(actions=(1, 0), unchanged=True), 2 + 4, True),
        (Past(actions=(0, 0), observations=((0,), (0,))), 8 + 16 + 32, False),
    ],
)
def test_an_explanation_counts_the_rules_that_are_known_to_hold(past, total, is_partial):
    asked = [(1, ACTION, 2), (1, ACTION, 1), (1, 0, 1), (2, 0, 0), (2, UNCHANGED, 1), (1, UNCHANGED, 0)]
    book = book_of(
        [asking({(ago, about): value}) for ago, about, value in asked], [[2**n, 0] for n in range(6)]
    )
    lines = TunedView(SPACES, {"rules-tuned": book}, NO_POOL, "rules-tuned").explain(
        Seen((1,), ()), past, None
    )
    assert f"Sums: left {total}, right 0" in lines and ("left out" in lines[0]) == is_partial


def test_centring_keeps_the_policy_and_frees_the_rule_that_leaves_least():
    strengths, variance = np.array([[1.0, 2, 7], [1, 2, 7]]), np.array([[1.0, 1, 1], [1, 1, 9]])
    assert centred(strengths, variance).tolist() == [[-1, 0, 5], [-6, -5, 0]]


def test_a_problem_without_judgments_or_actions_stores_no_rules():
    spaces = Spaces({}, ["level"], [], [], 0, 1)
    assert books_from_table(books_to_table({}, spaces), spaces) == {}


def test_the_baseline_reaches_its_level_at_once_where_every_step_pays():
    schedule = Schedule(0, 8, 0.06, 0.9, None, None, 1.0, in_rounds=True)
    tuner = Tuner.begin(schedule, antecedents.to_grow(MEMORY, 1, NO_POOL))
    tuner = tuner.advanced(Arena(Recall(pay=0.0, wage=-7.0)), Leg(0, 10, 0.0, 1.0), np.inf)
    assert tuner.progress["weights"][0, -1] == pytest.approx(-1 / (1 - 0.9), rel=0.01)


@pytest.mark.parametrize(("count", "asked"), [(1, [ABSENT]), (2, [ABSENT, 1]), (10, [ABSENT, 1, 0])])
def test_growth_starts_from_the_pools_commonest_antecedents_and_what_the_best_did_there(count, asked):
    pool = np.zeros(3, rule_dtype(1))
    pool["key"] = Codec(SPACES).encode(np.array([[0], [1], [1]]), np.array([0, 0, 1]))
    pool["count"][:, GOOD], pool["fired"] = (3, 2, 2), (9, 1, 3)
    book = antecedents.to_grow(MEMORY, count, pool)
    assert book.antecedents[:, 0].tolist() == asked and (book.antecedents[:, 1:] == ABSENT).all()
    assert book.roots.ravel().tolist() == [ABSENT, 1, ABSENT][:count]
    assert book.strengths.tolist() == [[0, 0], [0.25, 0.75], [0, 0]][:count]


class Interrupter(Watcher):
    def tuned(self, rounds, total, score):
        self.interrupted |= rounds == 33


def run_within_a_budget(folder, source="pool", **options):
    tuned = {"enabled": True, "share": 0.8, "source": source, "antecedents": 20, "size": 6}
    tuned |= {"context": 3, "episodes": 8, "rate": 0.2, "discount": 0.5}
    settings = {
        "representation": "gnp",
        "objectives": ["reward"],
        "stop.agent_steps": 60_000,
        "report": False,
    }
    settings |= {"islands": {"count": 1, "population": 10}, "training.episodes": 1, "validation.episodes": 2}
    settings["rules"] = {"matching": False, "tuning": tuned}
    return islands.run(settings, environment=Recall(), out=folder, inline=True, **options)


def test_a_budget_paces_the_tuning_which_resumes_and_is_exported(tmp_path, monkeypatch):
    run = run_within_a_budget(tmp_path / "whole")
    assert 47_000 < run.summary["tuning_steps"] <= 48_001 and run.summary["pool"]["compact"] == 6
    space, signs = {}, np.random.default_rng(0).integers(2, size=300).tolist()
    exec(islands.export(run, "rules-tuned"), space)
    policy = space["Policy"](0)
    right = [policy.act([sign]) == (sign != then) for sign, then in zip(signs, [0, 0, *signs], strict=False)]
    assert 4000 * np.mean(right) > 3800 < run.summary["test"]["rules-tuned"]["mean"]

    monkeypatch.setattr(tuning, "CALL_SECONDS", 0)  # a round for each call
    stopped = run_within_a_budget(tmp_path / "stopped", watcher=Interrupter())
    assert stopped.summary["status"] == "interrupted" and len(stopped.tuning) == 33
    assert (
        islands.resume(stopped.folder, objects=[Recall()], inline=True).summary["digest"]
        == run.summary["digest"]
    )


@pytest.mark.parametrize(("source", "grows"), [("none", True), ("random", False)])
def test_the_controls_owe_nothing_to_the_pool(tmp_path, source, grows):
    run = run_within_a_budget(tmp_path / "run", source)
    sizes = run.tuning["rules"].to_numpy()
    assert (sizes.max() > sizes[0]) == grows and sizes.max() <= 20
    assert {root for [root] in run.tuned["root"].to_pylist()} == {ABSENT}


def test_a_cut_that_another_implies_is_not_asked():
    spaces = Spaces({"sign": ["no", "yes"]}, ["x", "y"], [(0, 2), (0, 1), (0, 3), (1, 0)], ["a", "b"], 0, 1)
    now, earlier, step = [1, 1, 1, 0, 1], [0, 0, 0, 0, 0], [1, 1]
    tightened = Memory(spaces, 1, 1).tightened(np.array([now + earlier + step]))
    assert tightened.tolist() == [[1, 1, ABSENT, 0, 1, 0, ABSENT, 0, ABSENT, 0, 1, 1]]
