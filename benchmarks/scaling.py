"""What a generation costs the driver and the rule-pool actor as islands grow, and where that ends.

    python benchmarks/scaling.py [--preset PRESET|FILE] [--islands 4 16 64]

It measures CPU time and bytes, so it needs neither a quiet machine nor a core for each island. One
real island is timed first, and what it sends is recorded. The real driver and pool actor then serve
many island actors that send those same messages, without living the generations.
"""

import argparse
import pickle
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from islands.cluster import coordinator
from islands.cluster.executor import POOL, InlineExecutor
from islands.cluster.session import ray_session
from islands.cluster.watcher import Watcher
from islands.evolution.plan import make_plan
from islands.results.checkpoint import Checkpoints
from islands.rules.table import RuleTable
from islands.runs.initial_state import new_state
from islands.settings.load import changed, load_settings

LINK_BYTES = 1.25e9  # a second, at 10 Gbit/s
PROJECTED = (256, 1000)
GENERATIONS = 20_000  # over all islands


def coordinator_of(settings, executor):
    plan = make_plan(settings)
    return coordinator.Coordinator(plan, new_state(plan, Watcher()), executor, Watcher(), lambda state: None)


def size(message):
    """As Ray sends it, but without copying its arrays."""
    buffers = []
    pickled = pickle.dumps(message, 5, buffer_callback=buffers.append)
    return len(pickled) + sum(buffer.raw().nbytes for buffer in buffers)


def record(settings, periods):
    """A generation's CPU seconds, a plain report, and by period the report that carries its rules."""
    executor, step = InlineExecutor(), settings.migration.interval
    run = coordinator_of(changed(settings, {"islands.count": 1}), executor)
    run.start()
    began, lived, parcels, saves = time.process_time(), 0, [], {}
    held = RuleTable(run.state.pool["key"].shape[1])
    for period in sorted(periods):
        while time.process_time() - began < period:
            plain = executor.call(0, "advance", lived + step, {lived: parcels}, False).result()
            lived, parcels = lived + step, plain.parcels
        saved = executor.call(0, "advance", lived, {}, True).result()
        for rules in saved.rules:
            held.merge(rules)
        saves[period] = saved._replace(rules=[held.rules.copy()])
    return (time.process_time() - began) / lived, plain, saves


class Echo:
    """Holds an island's place in its actor."""

    def __init__(self, number, plain, saved):
        self.number, self.plain, self.saved, self.generation = number, plain, saved, 0

    def advance(self, until, intakes, save):
        history = np.resize(self.plain.history, until - self.generation)
        history["island"], history["generation"] = self.number, range(self.generation, until)
        self.generation, sends = until, until % len(self.plain.history) == 0
        parcels = [parcel._replace(sent=until - 1, source=self.number) for parcel in self.plain.parcels]
        report = self.plain._replace(history=history, parcels=parcels * sends)
        if save:
            return report._replace(
                rules=self.saved.rules, snapshot=self.saved.snapshot._replace(generation=until)
            )
        return report


def echoing_executor():
    from islands.cluster.actors import ActorExecutor

    class Echoing(ActorExecutor):
        """It also counts the bytes through the driver."""

        messages, bytes = (), 0

        def open(self, worker, build, *args):
            return super().open(
                worker, *((build, *args) if worker == POOL else (Echo, worker, *self.messages))
            )

        def call(self, worker, method, *args):
            self.bytes += size(args)
            return super().call(worker, method, *args)

        def answer(self, call):
            answer = super().answer(call)
            self.bytes += size(answer)
            return answer

    return Echoing()


def measure(executor, settings):
    """(Driver seconds, pool seconds, driver bytes) of a generation and of a snapshot; seconds to save."""
    import ray

    for some in range(4, settings.islands.count, 4):  # on a busy machine, Ray gives up on many at once
        executor.start(changed(settings, {"islands.count": some}), evaluators=0)
    executor.start(settings, evaluators=0)
    run, count = coordinator_of(settings, executor), settings.islands.count
    run.start()
    processes = psutil.Process(), psutil.Process(ray.get(executor._actor(POOL).ready.remote())[1])
    step = settings.migration.interval

    def live(generations, save):
        """It stops short of the goal, where every island would save."""
        before = np.array([*(sum(process.cpu_times()[:2]) for process in processes), executor.bytes])
        until = run.state.reached[0] + generations
        run.stop.limit, run._snapshot_seconds = lambda island: until, 0 if save else np.inf
        run._work_while(run._dispatch)
        run.pool.sync()
        return np.array([*(sum(process.cpu_times()[:2]) for process in processes), executor.bytes]) - before

    live(step, save=False)  # calls reach their full length
    live(step, save=True)
    generations, rounds = GENERATIONS // count // step * step, max(1, 64 // count)
    plain = live(generations, save=False) / (generations * count)
    saving = live(rounds * step, save=True) / (rounds * count) - step * plain
    with TemporaryDirectory() as folder:
        before = time.thread_time()
        Checkpoints(Path(folder)).save(run.state)
        return plain, saving, time.thread_time() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--preset", default="benchmarks/two-islands.yaml")
    parser.add_argument("--islands", type=int, nargs="+", default=[4, 16, 64])
    options = parser.parse_args()
    if max(options.islands) > 64:
        parser.error("the projection starts from calls that span one migration, so from 64 islands at most")
    settings, counts = load_settings(options.preset), sorted(options.islands)
    stretch = coordinator.STRETCH_SECONDS  # no call is longer
    periods = {count: coordinator.snapshot_seconds(settings, count) for count in (*counts, *PROJECTED)}

    def show(count, plain, saving, checkpoint):
        """A call's cost is taken as fixed, however many migrations it spans: nearly all of it is Ray's."""
        sends = min(
            coordinator.sends_per_call(count), max(1, stretch / generation / settings.migration.interval)
        )
        each = plain / [sends, 1, 1] + saving * generation / periods[count]
        each[0] += checkpoint / count * generation / settings.checkpoint.seconds
        rules = sent[count] * generation / periods[count]
        loads = "".join(f"{load:8.0%}" for load in each / [1, 1, LINK_BYTES] * count / generation)
        costs = f"{each[0] * 1e3:10.3f}{each[2] / 1e3:10.1f}{each[1] * 1e3:8.3f}{rules / 1e3:8.1f}"
        print(f"{count:7}{periods[count]:8.0f}{sent[count] / 1e6:7.1f}{costs}{loads}", flush=True)

    longest = periods[PROJECTED[0]]
    generation, plain, saves = record(settings, {periods[count] for count in counts} | {longest / 2, longest})
    # New rules come ever more slowly, so a straight line past the record is too high if anything.
    slope = (size(saves[longest]) - size(saves[longest / 2])) / (longest / 2)
    sent = {
        count: size(saves[period]) if period in saves else size(saves[longest]) + slope * (period - longest)
        for count, period in periods.items()
    }
    print(f"An island of {options.preset} takes {generation * 1e3:.1f} ms of CPU a generation.\n")
    print("          a snapshot       for each island and generation   load with a core each")
    print("islands every s     MB driver ms driver kB pool ms pool kB  driver    pool 10 Gb/s")
    coordinator.STRETCH_SECONDS = 1e9  # as with a core each: calls end at migrations, not by the clock
    with ray_session():
        import ray

        executor = echoing_executor()
        for count in counts:
            executor.messages = plain, ray.put(saves[periods[count]])
            changes = {"islands.count": count, "checkpoint.seconds": 1e9, "generations": 10**6}
            figures = measure(executor, changed(settings, changes))
            show(count, *figures)
    print(f"Projected from {count} islands:")
    each, saving, checkpoint = figures
    for more in PROJECTED:
        show(more, each, saving * sent[more] / sent[count], checkpoint * more / count)


if __name__ == "__main__":
    main()
