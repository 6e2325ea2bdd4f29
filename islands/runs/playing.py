"""`play`: one episode of a stored run's controller, turn by turn."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from islands.cluster.executor import InlineExecutor
from islands.cluster.watcher import log
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.evaluators.tracebacks import blamed_on
from islands.evolution.plan import Plan
from islands.playback.players import episode_key
from islands.playback.recording import FILE, has_users_code, record
from islands.playback.stage import Stage
from islands.playback.table import as_table, flat
from islands.playback.witness import Limits
from islands.plugins.resolver import set_aside
from islands.results.answer import answer_of
from islands.results.catalogue import players
from islands.results.extension import results_of
from islands.results.held_out import HeldOut
from islands.results.viewing import opened
from islands.runs.identity import describe, stored_plan
from islands.settings.live_code import in_use
from islands.storage.files import to_json
from islands.storage.places import named, without_secrets
from islands.storage.storage import Place, write_file
from islands.views.typeset import as_csv

ENDINGS = (".csv", ".parquet", ".gif")
#: What fits in memory: turns, and features of candidates.
LIMITS = Limits(turns=2_000_000, size=20_000_000)
ABOUT = b"islands.episode"


def play(
    folder: Place,
    controller: str | None = None,
    *,
    seed: int = 0,
    out: str | Path | None = None,
    objects: Sequence[Any] = (),
) -> pa.Table:
    """A row for each turn of the run's test episode number `seed`: what was observed, decided and earned.

    The controller is by default the best. `out` is a .csv, .parquet or .gif file to write as well.
    """
    ending = Path(without_secrets(str(out))).suffix.lower() if out else ""
    if out and ending not in ENDINGS:
        raise InputError("--out must end in .csv, .parquet or .gif")
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**63):
        raise InputError("--seed must be a whole number from 0")
    run = opened(folder)
    name = controller or ((answer := answer_of(run)) and answer.controller) or "champion"
    with in_use(objects):
        plan = stored_plan(results_of(run.folder), {}, set_aside(dict(enumerate(objects)))[1])
        known = players(run.findings, HeldOut(plan, InlineExecutor()))
        if name not in known:
            listed = ", ".join(
                one for one in known if not one.startswith(("front-", "size-")) or one == "front-0"
            )
            raise InputError(f"{named(run.folder)} has no controller {name[:80]!r}; it has: {listed}")
        player = known[name]()
        environment = player.environment or plan.problem.testing or plan.problem.environment
        spaces = Spaces.of(environment) if player.environment else plan.spaces
        key = episode_key(plan.settings.seed, int(seed))
        stage = Stage(environment, spaces, plan.settings.problem.presentation(), key)
        if ending == ".gif" and not stage.has_pictures:
            raise InputError("--out: this environment cannot draw itself; write a .csv or .parquet file")
        with blamed_on(type(environment).__name__):
            stage.play(player.controller, LIMITS, filmed=ending == ".gif")
        table, _ = as_table(stage.witness.turns, spaces, senses=not player.environment)
        if stage.is_faulty:
            log.warning(f"{name} overflowed or gave NaN in this episode, so it has no score.")
        elif not stage.objectives:
            log.warning(f"The episode is too long to hold. These are its first {len(table):,} turns.")
        about = {
            "controller": name,
            "seed": int(seed),
            "objectives": {} if stage.is_faulty else stage.objectives,
        }
        table = table.replace_schema_metadata({ABOUT: to_json(about)})
        if out:
            write_file(out, stage.gif() if ending == ".gif" else _content(table, ending))
    return table


def recorded(scratch: Path, plan: Plan) -> dict[str, bytes]:
    """The recording of a sweep's run, by its file's name. Its worker has only the results, in `scratch`."""
    if has_users_code(plan):
        describe(scratch, plan)
        record(scratch, plan)
    return {file.name: file.read_bytes() for file in scratch.glob(FILE)}


def _content(table: pa.Table, ending: str) -> bytes:
    if ending == ".csv":
        return as_csv(flat(table)).encode()
    pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd")
    return sink.getvalue().to_pybytes()
