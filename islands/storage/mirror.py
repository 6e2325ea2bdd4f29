"""A scratch folder that is a copy of what is at a URI."""

import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Any, Self
from uuid import uuid4
from weakref import finalize

from pyarrow import fs

from islands.evaluators.errors import InputError, RunError
from islands.storage.lease import Lease
from islands.storage.places import COPIES, new_folder, without_secrets
from islands.storage.storage import Storage

#: Here a file appears whole or not at all. Elsewhere it is written under another name first.
OBJECT_STORES = ("s3", "gcs", "abfs")
#: What tells a reader how far a run has come.
SUMMARIES = ("summary.json", "so-far.zip")

connect = fs.FileSystem.from_uri


def put(files: fs.FileSystem, target: str, content: bytes) -> None:
    draft = target
    if files.type_name not in OBJECT_STORES:
        path = PurePosixPath(target)
        draft = str(path.with_name(f".{path.name}.{uuid4().hex}.part"))  # a reader may write a report
        files.create_dir(str(path.parent))
    with files.open_output_stream(draft, compression=None) as sink:
        sink.write(content)
    if draft != target:
        files.move(draft, target)


class Mirror(Storage):
    """Runs are sent by a thread of their own, so that no worker waits for the network."""

    def __init__(self, uri: str) -> None:
        self._name, self._sender = without_secrets(uri).rstrip("/"), ThreadPoolExecutor(1)
        scratch = mkdtemp(prefix="islands-")
        finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self._sent: dict[Path, Any] = {}
        self._waiting: set[Path] = set()
        self._rescued = False
        name = PurePosixPath(self._name).name.strip(".") or "results"
        super().__init__(Path(scratch, name))
        self.place, COPIES[self.folder] = uri, self._name
        with self._reaching():
            self._files, root = connect(uri)
        self._root = root.rstrip("/")

    def fetch(self) -> Self:
        """Summaries come first and the rest is listed after, so none speaks of files that are not fetched."""
        with self._reaching(), ThreadPoolExecutor(16) as threads:
            first = {name for name in self._listed() if name.name in SUMMARIES}
            list(threads.map(self._get, first))
            list(threads.map(self._get, self._listed() - first))
        return self

    @contextmanager
    def held(self, say: Callable[[str], None]) -> Iterator[Self]:
        with self._reaching():
            if self._files.type_name not in OBJECT_STORES:
                self._files.create_dir(self._root)
            self._lease, self._say = Lease(self._files, self._root, self._name), say
        with ExitStack() as ending:
            ending.callback(self._lease.release)
            self.fetch()
            ending.callback(lambda: self._rescued or self.publish())
            yield self

    def changed(self, run: Path) -> None:
        if run not in self._waiting:  # or a store that is down would pile them up
            self._waiting.add(run)
            self._sender.submit(self._try_to_send, run)

    def publish(self) -> None:
        try:
            self._sender.submit(self._send, self.folder).result()
        except OSError as error:
            rescued = shutil.copytree(self.folder, new_folder(self.folder.name), dirs_exist_ok=True)
            self._rescued = True
            raise RunError(
                f"cannot write to {self._name}: {error}\nThe work so far is in {rescued}"
            ) from None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, NotImplementedError) as error:
            raise InputError(f"{self._name}: {str(error).replace(str(self.place), self._name)}") from None

    def _listed(self) -> set[PurePosixPath]:
        found = self._files.get_file_info(fs.FileSelector(self._root, allow_not_found=True, recursive=True))
        names = {PurePosixPath(info.path).relative_to(self._root) for info in found if info.is_file}
        names = {name for name in names if not any(part.startswith(".") for part in name.parts)}
        if names and {"run.json", "sweep.json"}.isdisjoint(map(str, names)):
            raise ValueError("it already exists, holds no run or sweep, and is never overwritten")
        return names

    def _get(self, name: PurePosixPath) -> None:
        (file := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (
            suppress(FileNotFoundError),  # a checkpoint of a run under way may have just gone
            self._files.open_input_stream(self._remote(file), compression=None) as source,
        ):
            file.write_bytes(source.read())
            self._sent[file] = _version(file.stat())

    def _try_to_send(self, run: Path) -> None:
        self._waiting.discard(run)
        try:
            self._send(run)
        except OSError as error:
            self._say(f"Cannot write to {self._name} just now; it will be tried again at the end. {error}")

    def _send(self, folder: Path) -> None:
        """Summaries are read first and sent last, so none that has arrived speaks of files that have not."""
        self._lease.check()
        summaries = {file: self._read_if_changed(file) for file in folder.rglob("summary.json")}
        files = {file for file in folder.rglob("[!.]*") if file.is_file()}
        for file in sorted(files - summaries.keys(), key=lambda file: (file.name == "run.json", file)):
            self._put(file, self._read_if_changed(file))
        for file in [file for file in self._sent if file not in files and file.is_relative_to(folder)]:
            with suppress(FileNotFoundError):
                self._files.delete_file(self._remote(file))
            del self._sent[file]
        for file, changed in summaries.items():
            self._put(file, changed)

    def _read_if_changed(self, file: Path) -> tuple[Any, bytes] | None:
        with suppress(FileNotFoundError), file.open("rb") as source:  # a checkpoint may have just gone
            if (version := _version(os.fstat(source.fileno()))) != self._sent.get(file):
                return version, source.read()
        return None

    def _put(self, file: Path, changed: tuple[Any, bytes] | None) -> None:
        if changed is not None:
            put(self._files, self._remote(file), changed[1])
            self._sent[file] = changed[0]

    def _remote(self, file: Path) -> str:
        return str(PurePosixPath(self._root, file.relative_to(self.folder)))


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_mtime_ns, status.st_size
