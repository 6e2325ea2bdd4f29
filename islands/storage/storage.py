"""Where the results of a run or a sweep are kept: a folder, or a URI that a scratch folder mirrors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from islands.evaluators.errors import InputError
from islands.storage.places import locate, without_secrets


class Storage:
    """A plain folder, which needs no more than to be written to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        #: What opens it again.
        self.place: str | Path = folder

    def changed(self, run: Path) -> None:
        pass

    def publish(self) -> None:
        """Returns once all that is in the folder has arrived."""


class Stored:
    """A run or a sweep. One that is at a URI has a copy in `folder` for as long as this object lasts."""

    def __init__(self, place: "str | Path | Storage", inner: Path | None = None) -> None:
        self.storage = place if isinstance(place, Storage) else fetched(place)
        self.folder = inner or self.storage.folder  # such as one run of a sweep

    def __fspath__(self) -> str:
        return str(self.folder)


Place = str | Path | Stored


def within(place: Place) -> Path:
    """Its folder, relative to its storage's."""
    return place.folder.relative_to(place.storage.folder) if isinstance(place, Stored) else Path()


def fetched(place: str | Path) -> Storage:
    """For reading."""
    if isinstance(found := locate(place), Path):
        return Storage(found)
    from islands.storage.mirror import Mirror

    return Mirror(found).fetch()


@contextmanager
def writable(place: Place, say: Callable[[str], None]) -> Iterator[Storage]:
    """What is written reaches a URI however this ends, and no other driver writes there meanwhile."""
    found = place.storage.place if isinstance(place, Stored) else locate(place, writing=True)
    if isinstance(found, Path):
        yield Storage(found)
        return
    from islands.storage.mirror import Mirror

    with Mirror(found).held(say) as mirror:
        yield mirror


def write_file(out: str | Path, content: bytes) -> None:
    found = locate(out, writing=True)
    try:
        if isinstance(found, Path):
            found.parent.mkdir(parents=True, exist_ok=True)
            found.write_bytes(content)
        else:
            from islands.storage.mirror import connect, put

            files, path = connect(found)
            put(files, path, content)
    except (OSError, ValueError, NotImplementedError) as error:
        name = without_secrets(str(found))
        why = getattr(error, "strerror", None) or str(error).replace(str(found), name)
        raise InputError(f"cannot write {name}: {why}") from None
