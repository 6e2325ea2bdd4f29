import numpy as np
import pytest

from islands.evaluators.arena import Arena
from islands.evaluators.batches import Batch
from islands.evaluators.environment import Environment
from islands.evaluators.rng import keys
from islands.evaluators.spaces import Spaces
from islands.results.rule_tables import books_from_table, books_to_table
from islands.rules.tuning.controller import Learner, Sampler
from islands.rules.tuning.rulebook import Contexts, Rulebook
from islands.rules.tuning.tuner import Schedule, Tuner


class Alternate(Environment):
    """Pays for doing the other action than last time. Nothing shows what that was, so it takes context."""

    judgments = {"noise": ("no", "yes")}
    actions = ("left", "right")

    def __init__(self, steps=40, noisy=1):
        self.steps, self.noisy, self.last = steps, noisy, 0

    def reset(self):
        self.last = 0

    def observe(self, agent, judgments, measurements):
        judgments[0] = self.randint(2) * self.noisy

    def act(self, agent, action):
        reward, self.last = 100.0 * (action != self.last), action
        return reward


SPACES = Spaces.of(Alternate())
ANTECEDENTS = np.array([[0], [1]], np.int16)


def mean_score(book, environment, episodes=200):
    worlds = keys(9, np.arange(episodes))
    return (
        Arena(environment).play(Batch(Sampler(SPACES, book), worlds, keys(worlds, 1)[None])).objectives.mean()
    )


def tuned(depth, seconds=np.inf):
    tuner, arena = (
        Tuner.begin(Schedule(0, 80, 8, 0.1, 0.5, 8, 300), SPACES, ANTECEDENTS, depth),
        Arena(Alternate()),
    )
    while not tuner.done:
        tuner = tuner.advanced(arena, seconds)
    return tuner.books()


def test_matching_strengths_are_summed_and_drawn_by_softmax():
    contexts = Contexts(2, 1)
    strengths = np.zeros((7, 2, 2), np.float32)
    strengths[0, 0, 1], strengths[contexts.slots().index((0, (-1,))), 0, 1] = 0.5, 1.0
    strengths[0, 1, 0] = strengths[contexts.slots().index((1, (0,))), 0, 0] = 50  # neither applies
    score = mean_score(Rulebook(ANTECEDENTS, contexts, strengths), Alternate(1, noisy=0), 40_000)
    assert score == pytest.approx(100 / (1 + np.exp(-1.5)), abs=0.6)


def test_the_gradient_on_a_worked_example():
    strengths = np.zeros((1, 2, 3), np.float32)
    strengths[0, 0] = 0, 0, 0.2  # even chances, and a baseline of 0.2
    learner = Learner(SPACES, Rulebook(ANTECEDENTS, Contexts(2, 0), strengths), 0.5, 0.9, 100.0, 0.0)
    found = {}
    for key in keys(np.arange(20)):
        scores = Arena(Alternate(2, noisy=0)).play(Batch(learner, np.array([key]), np.array([[key]])))
        found[scores.objectives[0, 0, 0]] = scores.result[0][0, 0].tolist()
    # Right then left: the first advantage is 1 + 0.5 * 0.2 - 0.2 = 0.9. Left twice: it is -0.1.
    assert found[200] == pytest.approx([-0.45, 0.45, 0.9])
    assert found[0] == pytest.approx([-0.05, 0.05, -0.1])


def test_context_is_what_solves_a_task_that_needs_memory_and_pruning_keeps_it():
    blind, books = tuned(depth=0), tuned(depth=2)
    assert mean_score(blind["rules-tuned"], Alternate()) < 2200
    assert mean_score(books["rules-tuned"], Alternate()) > 3800
    assert books["rules-compact"].size == len(books["rules-compact"].rules()) == 8  # six are needed
    assert mean_score(books["rules-compact"], Alternate()) > 3600


def test_stopping_after_every_round_changes_nothing():
    assert tuned(2)["rules-compact"].rules() == tuned(2, seconds=0)["rules-compact"].rules()


def test_a_stored_rulebook_holds_the_same_rules():
    books = tuned(2)
    stored = books_from_table(books_to_table(books, SPACES), SPACES)
    assert {name: book.rules() for name, book in stored.items()} == {
        name: book.rules() for name, book in books.items()
    }


def test_each_context_gets_the_slots_that_describe_it():
    contexts = Contexts(3, 2)
    slots, applies = contexts.slots(), contexts.spread(np.eye(sum(contexts.sizes)))
    for (unchanged, earlier), row in zip(slots[-contexts.count :], applies, strict=True):
        assert [slots[at] for at in np.flatnonzero(row)] == [
            (None, ()),
            (unchanged, earlier[:1]),
            (unchanged, earlier),
        ]
    assert np.array_equal(contexts.gather(np.eye(contexts.count)), applies.T)
