"""The Python function that does what `islands sweep` does."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from islands.cluster.watcher import interruptible
from islands.plugins.resolver import set_aside
from islands.runs.commands import Venue
from islands.settings.load import Source
from islands.sweeps import commands
from islands.sweeps.design import load_design
from islands.sweeps.ledger import SweepWatcher
from islands.sweeps.stored import Sweep


@interruptible()
def sweep(
    source: Source,
    set: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    inline: bool = False,
    address: str | None = None,
) -> Sweep:
    """Run a sweep's preset, YAML file or mapping, or go on with the one in `out`.

    `set` changes the sweep's own keys, such as `seeds`, or a run's key in every condition.
    Your own environments and functions can stand wherever a run's settings take their names.
    """
    changes, objects = set_aside(set or {})
    if isinstance(source, Mapping):
        both, objects = set_aside({"source": source, "changes": set or {}})
        source = both["source"]
    name = "sweep" if isinstance(source, Mapping) else str(source)
    return commands.sweep(
        load_design(source, changes), objects, out, Venue(inline, address), SweepWatcher(), name
    )
