"""What a problem adds to `play` and to the report."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from islands.views.charts import Series
from islands.views.drawing import Drawing
from islands.views.page import Block


class Appraisal(NamedTuple):
    """A front, as its problem scored it. The chart shows the first two `figures`."""

    figures: dict[str, list[Any]]  # by objective and member
    backdrop: list[Series]
    caption: str


class Presentation:
    #: What its observations, decisions, objectives and baselines mean, by name.
    terms: Mapping[str, str] = {}
    #: How to read its pictures.
    legend = ""

    def most_turns(self, environment: Any) -> int:
        """How many turns of an episode are drawn, and kept with a run."""
        return 1000

    def can_draw(self, environment: Any) -> bool:
        return bool(self.legend)

    def logging(self, environment: Any) -> Any:
        """The environment, keeping whatever more `picture` needs."""
        return environment

    def picture(self, environment: Any, agent: int) -> Drawing:
        """As the agent finds it before deciding, or as the episode ended for agent -1. See `Film.add`."""
        raise NotImplementedError

    def appraisal(self, run: Any) -> Appraisal | None:
        return None

    def inputs(self, run: Any) -> Iterator[Block]:
        """What the files of a stored `Run` hold."""
        return iter(())
