"""Messages and progress bars on stderr, for every command that takes a while."""

from typing import Self

from rich.console import Console
from rich.progress import Progress, ProgressColumn

from islands.cluster.watcher import Watcher


class Terminal(Watcher):
    """The bars are drawn only where stderr is a terminal."""

    def __init__(self, *columns: ProgressColumn) -> None:
        console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        # Ctrl-C also ends a `tee` that reads us. The last checkpoint must still be written.
        console.on_broken_pipe = lambda: setattr(console, "quiet", True)  # type: ignore[method-assign]
        self.bars = Progress(
            *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
        )

    def __enter__(self) -> Self:
        self.bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.bars.live.stop()

    def say(self, message: str) -> None:
        self.bars.console.print(message)
