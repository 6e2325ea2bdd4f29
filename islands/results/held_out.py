"""Plays finished controllers on validation and test episodes."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from islands.cluster.executor import Executor
from islands.evaluators.batches import Evaluators
from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment, usual_turns
from islands.evaluators.rng import Stream, common_episodes
from islands.evolution.baselines import Baseline
from islands.evolution.plan import Plan
from islands.evolution.scoring import by_episode
from islands.problems.problem import Player
from islands.results.interval import margin


class HeldOut:
    def __init__(self, plan: Plan, executor: Executor) -> None:
        self.plan, self._executor = plan, executor
        self.names = list(plan.goal.directions)
        self._tuned: dict[int, tuple[Baseline, Player]] = {}

    def evaluators(self, environment: Environment | None = None) -> Evaluators:
        return self._executor.evaluators(environment or self.plan.problem.environment, self.plan.spaces)

    def play(
        self,
        controller: Controller,
        count: int,
        stream: Stream,
        episodes: int,
        environment: Environment | None = None,
    ) -> np.ndarray:
        """Objectives [individual, episode, objective] of `count` individuals. Overflow gives NaN."""
        evaluators, own = self.evaluators(environment), self.plan.problem.environment
        worlds, rng_keys = common_episodes(self.plan.settings.seed, stream, episodes, count)
        return by_episode(evaluators, controller, worlds, rng_keys, stream, usual_turns(own))[0]

    def validate(
        self, controller: Controller, count: int, environment: Environment | None = None
    ) -> np.ndarray:
        """Mean objectives [individual, objective]."""
        episodes = self.plan.settings.validation.episodes
        return self.play(controller, count, Stream.VALIDATION, episodes, environment).mean(axis=1)

    def validated(self, player: Player) -> dict[str, Any]:
        """Its entry under `validation`."""
        return validation_entry(self.plan, self.validate(player.controller, 1, player.environment)[0])

    @cached_property
    def baselines(self) -> dict[str, dict[str, Any]]:
        """Their entries under `validation`."""
        plan, problem = self.plan, copy(self.plan.problem)
        problem.testing = problem.environment  # or those with a simulation of their own would meet test data
        players = problem.baselines(plan.spaces, self.validate, plan.score)
        players |= {name: self.tuned(one) for name, one in plan.baselines.items()}
        return {name: self.validated(player) | {"baseline": True} for name, player in players.items()}

    def best(self, means: np.ndarray) -> int:
        """The row with the best score, after the constraint. NaN sorts last."""
        goal = self.plan.goal
        ranking = [name for name in (self.plan.score, goal.constraint) if name]
        return int(np.lexsort([goal.sign(name) * means[:, self.names.index(name)] for name in ranking])[0])

    def tuned(self, baseline: Baseline) -> Player:
        """With its constants as they do best on training episodes."""
        if id(baseline) not in self._tuned:
            self._tuned[id(baseline)] = baseline, self._tune(baseline)
        return self._tuned[id(baseline)][1]

    def _tune(self, baseline: Baseline) -> Player:
        count, best = len(baseline.constants), 0
        if count > 1:
            episodes = self.plan.settings.validation.episodes
            best = self.best(self.play(baseline.controller, count, Stream.TUNING, episodes).mean(axis=1))
        about = {"formula": baseline.text} | ({"constants": baseline.constants[best]} if count > 1 else {})
        return Player(baseline.controller.only(best), about=about)  # type: ignore[attr-defined]

    def results(self, players: dict[str, Player], tests: dict[str, np.ndarray]) -> dict[str, Any]:
        """Each controller's entry under `test`. All met the same episodes, so differences are paired."""
        at, results = self.names.index(self.plan.score), {}
        for name, objectives in tests.items():
            results[name] = self.summarise(objectives) | dict(players[name].about)
            if "champion" in tests and name != "champion":
                results[name]["champion_minus"] = _estimate(tests["champion"][:, at] - objectives[:, at])
        return results

    def test(self, player: Player) -> np.ndarray:
        """Objectives [episode, objective] on unseen episodes."""
        environment = player.environment or self.plan.problem.testing
        return self.play(player.controller, 1, Stream.TEST, self.plan.settings.test.episodes, environment)[0]

    def summarise(self, objectives: np.ndarray) -> dict[str, Any]:
        """The mean score, its 95% t interval over episodes, and the mean of every objective."""
        scores = objectives[:, self.names.index(self.plan.score)]
        means = dict(zip(self.names, objectives.mean(axis=0).tolist(), strict=True))
        constraint = self.plan.goal.constraint
        return _estimate(scores) | {
            "episodes": len(scores),
            "objectives": means,
            "faulty": int(np.isnan(scores).sum()),
            "feasible": not (constraint and self.plan.goal.sign(constraint) * means[constraint] > 0),
        }


def validation_entry(plan: Plan, means: np.ndarray) -> dict[str, Any]:
    objectives = dict(zip(plan.goal.directions, means.tolist(), strict=True))
    [(violation, _)] = plan.configs[0].standings(means[None])
    return {"mean": objectives[plan.score], "violation": violation, "objectives": objectives}


def _estimate(values: np.ndarray) -> dict[str, Any]:
    mean, half = float(values.mean()), float(margin(values))
    return {"mean": mean, "interval": [mean - half, mean + half]}
