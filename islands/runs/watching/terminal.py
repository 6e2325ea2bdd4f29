"""Messages and progress bars on stderr, for all work that takes a while."""

import sys
from collections.abc import Iterable
from typing import Self

from rich.console import Console, RenderableType
from rich.progress import Progress, ProgressColumn

from islands.cluster.watcher import Watcher
from islands.views.view import legible


class Bars(Progress):
    below: RenderableType | None = None

    def get_renderables(self) -> Iterable[RenderableType]:
        yield from super().get_renderables()
        if self.below:
            yield self.below


class Terminal(Watcher):
    """The bars are drawn only where stderr is a terminal."""

    def __init__(self, *columns: ProgressColumn) -> None:
        plain = {"markup": False, "highlight": False, "emoji": False}
        console = Console(stderr=True, force_jupyter=False, **plain)  # type: ignore[arg-type]
        # Ctrl-C also ends a `tee` that reads us. The last checkpoint must still be written.
        console.on_broken_pipe = lambda: setattr(console, "quiet", True)  # type: ignore[method-assign]
        self.bars = Bars(
            *columns,
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not console.is_terminal,
            redirect_stdout=sys.stdout is not None and sys.stdout.isatty(),  # or a pipe would lose it
        )

    def __enter__(self) -> Self:
        self.bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.bars.live.stop()

    def say(self, message: str) -> None:
        self.print(message)

    def print(self, text: str) -> None:
        self.bars.console.print("\n".join(map(legible, text.split("\n"))), soft_wrap=True)
