"""Other readings of the GNP paper's rules and world: does any make its matching (Eq. 2-7) work?

python benchmarks/readings.py [--seeds 3] [--generations 100]
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np

from islands.cluster.executor import InlineExecutor
from islands.cluster.watcher import Watcher
from islands.evaluators.intrinsics import u64
from islands.evolution.island import Island
from islands.evolution.plan import make_plan
from islands.evolution.records import Snapshot
from islands.problems.tileworld import maps
from islands.problems.tileworld.world import World
from islands.programs.gnp.controller import TracedWalker
from islands.programs.gnp.graphs import Graphs
from islands.results.catalogue import players
from islands.results.findings import Findings, find
from islands.results.held_out import HeldOut
from islands.rules.table import BAD, RuleTable
from islands.runs.initial_state import new_state
from islands.settings.load import load_settings

WORLDS = {"default": {}, "sight 4": {"sight": 4}, "agents fall": {"falls": True}, "drifting": {"drift": 0.1}}
READINGS = ("ours", "ordered strings", "greedy choices", "last 5 before a drop", "last 1 before a drop")
NEVER = 1 << 30


class WatchedWorld(World):
    """Counts the turns that an agent spends where, and as, it already stood since its last push.

    With `drift`, at that chance in each turn a tile and a hole jump to random floor cells.
    """

    objectives = World.objectives | {"looping": "min"}
    act_in_world = World.act

    def __init__(self, drift=0.0, **options):
        super().__init__(maps.parse_map(maps.DEFAULT_LAYOUT), tiles=30, holes=30, agents=3, **options)
        self.drift, self.turns, self.loops = drift, 0, 0
        self.stood, self.pushes = np.zeros((3, len(self.grid), 4), np.uint8), np.ones(3, np.uint8)

    def act(self, agent, action):
        here, heading = self.here, self.heading[agent]
        self.turns += 1
        self.loops += self.stood[agent, here, heading] == self.pushes[agent]
        self.stood[agent, here, heading] = self.pushes[agent]
        reward = self.act_in_world(agent, action)
        self.pushes[agent] += self.facing == maps.TILE and self.cell[agent] != here
        if self.drift and self.random() < self.drift:
            self.jump(self.tiles, maps.TILE)
            self.jump(self.holes, maps.HOLE)
        return reward

    def jump(self, items, kind):
        slot = self.randint(30)
        self.grid[items[2, slot]] = maps.FLOOR
        self.place(items, slot, self.spawn(kind))
        for agent in range(3):
            self.stale[agent] = True

    def outcome(self, objectives):
        objectives[1], objectives[2] = objectives[0], self.loops / self.turns


class Diarist(TracedWalker):
    """Also notes each rule's order of judgments, whether it explored, and how long before a drop it came."""

    note_rule = TracedWalker.note

    def memory(self, spaces):
        own = [("order", np.uint64, (3,)), ("explored", np.uint8, (3,)), ("latest", np.int64, (3,))]
        return [*super().memory(spaces), *own, ("paid", np.uint8, (3,))]

    def prepare(self):
        super().prepare()
        fields = [("order", np.uint64), ("explored", bool), ("before", np.int64), ("to_drop", np.int64)]
        self.diary = np.zeros(len(self.fired), fields)

    def note(self, lane, function, result):
        agent, row = lane.agent, self.cursors[lane.individual]
        if lane.reward[agent] > 0 and not lane.paid[agent]:
            earlier, lane.paid[agent] = lane.latest[agent] - 1, 1
            for distance in range(5):
                if earlier >= 0:
                    self.diary[earlier].to_drop = min(distance, self.diary[earlier].to_drop)
                    earlier = self.diary[earlier].before
        lane.order[agent] = u64(lane.order[agent] * u64(1_000_003) + u64(function * 5 + result + 1))
        lane.explored[agent] |= lane._islands_rng_state >> u64(32) < self.explore_below
        self.note_rule(lane, function, result)
        if self.cursors[lane.individual] > row:
            entry = self.diary[row]
            entry.order, entry.explored = lane.order[agent], lane.explored[agent] != 0
            entry.before, entry.to_drop = lane.latest[agent] - 1, NEVER
            lane.latest[agent] = row + 1
        if function >= self.first_action:
            lane.order[agent], lane.explored[agent], lane.paid[agent] = 0, 0, 0

    def result(self):
        for number, first in enumerate(self.ends - self.sources["turns"]):
            rows, source = slice(first, self.cursors[number]), self.sources[number : number + 1]
            fired, diary, worst = self.fired[rows], self.diary[rows], source["pool"][0] == BAD
            plain = np.hstack([fired, np.zeros_like(fired)])
            kept = [plain, np.column_stack([fired, diary["order"]]), plain[~diary["explored"]]]
            kept += [plain[(diary["to_drop"] < last) | worst] for last in (5, 1)]
            for table, keys in zip(self.tables, kept, strict=True):
                table.add_trace(keys, source)
        return RuleTable(1).rules


class DiaryGraphs(Graphs):
    def tracer(self, genomes, sources):
        diarist = Diarist(genomes, self.spaces, **self._rates("training")).trace(self.spaces, sources)
        diarist.tables = self.tables
        return diarist


def one_run(world, seed, generations):
    """Yields (reading, numbers). The worlds for choosing C and for testing are the run's own."""
    options = dict(WORLDS[world])
    plan = make_plan(
        load_settings("tileworld-paper", {"seed": seed, "test.episodes": 100, "validation.episodes": 20})
    )
    watched = WatchedWorld(**options)
    training = (
        watched
        if "drift" in options
        else World(maps.parse_map(maps.DEFAULT_LAYOUT), tiles=30, holes=30, agents=3, **options)
    )
    graphs = DiaryGraphs(plan.settings.gnp, plan.spaces)
    graphs.tables = [RuleTable(2) for _ in READINGS]
    config = replace(
        plan.configs[0], representation=graphs, goal=replace(plan.goal, directions=training.objectives)
    )
    island = Island(config, 0, InlineExecutor().evaluators(training, plan.spaces), Snapshot())
    state = new_state(plan, Watcher())
    state.snapshots = [island.advance(generations, {}, True).snapshot]
    goal = replace(plan.goal, directions=watched.objectives)
    held_out = HeldOut(
        replace(plan, problem=replace(plan.problem, environment=watched), goal=goal), InlineExecutor()
    )
    champion = held_out.test(players(find(state, held_out), held_out)["champion"]()).mean(axis=0)
    for reading, table in list(zip(READINGS, graphs.tables, strict=True))[
        : None if world == "default" else 1
    ]:
        pool = np.zeros(table.size, state.pool.dtype)
        pool["key"], pool["count"], pool["fitness"] = (
            table.rules["key"][:, :1],
            table.rules["count"],
            table.rules["fitness"],
        )
        known, held = players(Findings(pool), held_out), pool["count"] > 0
        rules, pruned = (held_out.test(known[name]()).mean(axis=0) for name in ("rules", "rules-pruned"))
        good = held[:, 0].sum()
        yield (
            reading,
            (good, held.all(axis=1).sum() / good, champion[0], rules[0], pruned[0], champion[2], rules[2]),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--generations", type=int, default=100)
    options = parser.parse_args()
    scores = "Champion | `rules` | `rules-pruned` | Champion loops | `rules` loops"
    print(f"| World | Rules | GOOD | Common | {scores} |")
    print("|---|---|" + "--:|" * 7)
    for world in WORLDS:
        rows = defaultdict(list)
        for seed in range(options.seeds):
            for reading, numbers in one_run(world, seed, options.generations):
                rows[reading].append(numbers)
        for reading, runs in rows.items():
            cells = "{:,.0f} | {:.0%} | {:.1f} | {:.2f} | {:.2f} | {:.0%} | {:.0%}".format(
                *np.mean(runs, axis=0)
            )
            print(f"| {world} | {reading} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
