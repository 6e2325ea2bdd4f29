"""How long to wait for an actor, and how often to try again."""

from dataclasses import dataclass

from islands.evaluators.errors import RunError

CRASHES, HANGS = 8, 4


@dataclass
class RetryPolicy:
    who: str
    timeout: float
    crashes: int = 0
    hangs: int = 0

    def succeeded(self) -> None:
        self.crashes = self.hangs = 0

    def failed(self, hung: bool) -> None:
        """Count a failure, and give up on work that fails every time."""
        self.crashes += not hung
        self.hangs += hung
        if self.hangs >= HANGS:
            raise RunError(
                f"{self.who} gave no answer {HANGS} times in a row, the last in {self.timeout:g} s. "
                "If the work is that slow, raise `timeout`; otherwise look for an endless loop."
            )
        if self.crashes >= CRASHES:
            raise RunError(
                f"{self.who} died {CRASHES} times in a row on the same work. "
                "Is memory short? For your own environment, try `islands check`."
            )
        if hung:
            self.timeout *= 2  # the work may only be slow
