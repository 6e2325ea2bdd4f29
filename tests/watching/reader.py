"""Reads a run in every way, again and again, until it has finished. Arguments: its place, and its folder."""

import sys
import time
from pathlib import Path

from pyarrow import fs

import islands
from islands.storage import mirror

place, folder = sys.argv[1], Path(sys.argv[2])
store = fs.SubTreeFileSystem(str(folder.parents[1]), fs.LocalFileSystem())
mirror.connect = lambda uri: (store, uri.partition("://")[2])
while not ((folder / "run.json").exists() and (folder / "summary.json").exists()):
    time.sleep(0.001)
status = None
while status != "finished":
    run = islands.load(place)
    assert len(run.history) >= 2 * run.summary["generations"] and run._repr_html_()
    if run.findings.champion:
        assert islands.show(place) and islands.export(place)
    islands.report(place)
    print(status := run.status, len(run.history), flush=True)
