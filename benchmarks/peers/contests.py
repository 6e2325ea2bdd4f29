"""Gives each peer and ourselves the same problem, population, episodes and generations."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

import islands
from benchmarks import inputs
from benchmarks.bench import BRIEF, CORES, Bench, apart, table
from benchmarks.peers.endless_cartpole import NAME as ENDLESS
from benchmarks.peers.plain_allocation import Table
from benchmarks.peers.work import Pace, Work
from examples.ant import Ant, read_trail
from islands.evolution.plan import make_plan
from islands.problems.allocation.cases import ERROR_GAP, TIME_GAP
from islands.problems.tileworld.maps import DEFAULT_LAYOUT
from islands.settings.load import load_settings

#: fracnetics walks one agent's graph, and has no sub-nodes.
PLAIN_TILEWORLD = {
    "problem": {"name": "tileworld", "agents": 1, "shaping": 0},
    "gnp.subnodes": 1,
    "selection": {"tournament": 7, "elites": 1},
}
CARTPOLE = {
    "problem": {"name": "gymnasium", "id": "CartPole-v1"},
    "gnp": {"subnodes": 1, "judgment_nodes": 12, "processing_nodes": 6, "mutation_rate": 0.05},
    "selection": {"tournament": 5, "elites": 1},
}


class Contest(NamedTuple):
    peer: str  # the package; its side is in the module PEER_side
    function: str
    problem: Any  # what that function needs to know
    settings: dict[str, Any]  # ours
    work: Work
    longer: int  # our run goes on to this many generations
    target: float


def contests(bench: Bench) -> dict[str, Contest]:
    trail = inputs.trail(bench.scratch)
    allocation = {"extends": "allocation", "problem.front_episodes": 2, "migration.interval": 4}
    allocation |= {"tree": {"max_nodes": 21, "max_depth": 8, "operators": None, "edit_rate": 0}}  # as DEAP's
    ant = {"problem.name": Ant(trail), "representation": "decision-tree", "migration.interval": 4}
    ant |= {"selection.elites": 0}
    cells = ["".join(row) for row in read_trail(trail)]
    simulation = plain_table(make_plan(load_settings("allocation")).problem.environment)
    endless = CARTPOLE | {"problem": {"name": "gymnasium", "id": ENDLESS}}
    full = {
        "Task allocation": Contest("deap", "allocation", simulation, allocation, Work(2, 80, 4, 8), 40, 100),
        f"Ant, `{trail.name}`": Contest("deap", "ant", cells, ant, Work(2, 500, 1, 40), 200, 20),
        "Tile-world": Contest(
            "fracnetics", "tileworld", DEFAULT_LAYOUT, PLAIN_TILEWORLD, Work(1, 300, 10, 3), 30, 10
        ),
        "CartPole": Contest("fracnetics", "cartpole", "CartPole-v1", CARTPOLE, Work(1, 100, 2, 10), 10, 1),
        "CartPole, always 100 steps": Contest(
            "fracnetics", "cartpole", ENDLESS, endless, Work(1, 100, 2, 10), 10, 1
        ),
    }
    tiny = {
        name: one._replace(work=one.work._replace(population=20, generations=2), longer=6)
        for name, one in full.items()
    }
    return bench.size(full, tiny)


def hold(bench: Bench) -> Iterator[str]:
    held = contests(bench)
    if absent := sorted({one.peer for one in held.values() if not find_spec(one.peer)}):
        yield f"Left out, because not installed: {', '.join(absent)}."
        bench.verdicts += [(f"{peer} is not installed", False) for peer in absent]
        held = {name: one for name, one in held.items() if one.peer not in absent}
    evaluations, steps = [], []
    for name, one in held.items():
        paces = _in_turn(bench, one)
        peer, same, longer = (Pace(*pace) for pace in np.median(paces, axis=0))
        ratio = Pace(*np.median(paces[:, 1] / paces[:, 0], axis=0))
        verdict = bench.judge(f"{name}, against {one.peer}", ratio.evaluations, "≥", one.target)
        work = "{} x {}; {}; {}".format(*one.work)
        evaluations.append([name, one.peer, work, peer.evaluations, same.evaluations, *verdict])
        steps.append(
            [
                *(name, peer.steps / peer.evaluations, same.steps / same.evaluations, peer.steps, same.steps),
                *(f"{ratio.steps:.3g}x", one.longer, longer.evaluations, longer.steps),
            ]
        )
    work = "Islands x population; episodes; generations"
    heading = ("Problem", "Peer", work, "Peer, evaluations/s", "Ours", "Ratio", "Target", "Met")
    yield table(heading, evaluations)
    heading = ("Problem", "Peer, steps an evaluation", "Ours", "Peer, agent-steps/s", "Ours", "Ratio")
    yield table((*heading, "Our longer run: generations", "evaluations/s", "agent-steps/s"), steps)
    if world := held.get("Tile-world"):
        bare, ours, _ = _in_turn(bench, world._replace(function="idle"))[..., 0].T
        yield (
            f"With an environment that does nothing, fracnetics makes {np.median(bare):,.0f} evaluations/s. "
            f"Against that bound, ours is {np.median(ours / bare):.3g}x."
        )


def _in_turn(bench: Bench, contest: Contest) -> np.ndarray:
    """Paces [repeat, side, measure]: the peer's, ours, and our longer run's.

    The sides alternate, because a machine's pace drifts. No Ray runs beside the peer.
    """
    paces = []
    for seed in range(bench.repeats):
        paces.append([apart(_theirs, contest, seed), *_ours(bench, contest, seed)])
    return np.array(paces)


def plain_table(simulation: Any) -> Table:
    """Our simulation's training rows and shared memory, as lists."""
    rows = list(zip(simulation.errors.tolist(), simulation.ticks.tolist(), strict=True))
    firsts, ends = simulation.firsts, simulation.firsts + simulation.counts
    return Table(
        [
            [rows[first:end] for first, end in zip(*pair, strict=True)]
            for pair in zip(firsts, ends, strict=True)
        ],
        simulation.cases[:, :, [ERROR_GAP, TIME_GAP]].tolist(),
        simulation.tasks,
    )


def _theirs(contest: Contest, seed: int) -> Pace:
    evolve = getattr(import_module(f"benchmarks.peers.{contest.peer}_side"), contest.function)
    return evolve(contest.problem, contest.work, CORES, seed)


def _ours(bench: Bench, contest: Contest, seed: int) -> list[Pace]:
    """Over the peer's generations, and over the whole run. No peer extracts rules, so we do not."""
    work = contest.work
    changes = BRIEF | {"generations": contest.longer, "training.episodes": work.episodes}
    changes |= {"islands.count": work.islands, "islands.population": work.population, "rules.enabled": False}
    history = islands.run(contest.settings, changes, seed=seed, out=bench.folder()).history
    generation, seconds, evaluations, steps = (
        history[name].to_numpy() for name in ("generation", "seconds", "evaluations", "agent_steps")
    )
    # An island that is ahead goes on using the cores, so all that is done by then counts.
    ends = seconds[generation < work.generations].max(), seconds.max()
    return [Pace(evaluations[seconds <= end].sum() / end, steps[seconds <= end].sum() / end) for end in ends]
