"""Where one episode is played and drawn."""

import io

from islands.evaluators.controller import Controller
from islands.evaluators.environment import Environment
from islands.evaluators.errors import InputError
from islands.evaluators.spaces import Spaces
from islands.playback.frames import draws_itself, frames
from islands.playback.players import by_controller, by_policy
from islands.playback.witness import Limits, Witness
from islands.views.film import Film, as_gif, as_image
from islands.views.presentation import Presentation
from islands.views.view import View

GIF_LIMITS = Limits(turns=1000, size=100 << 20, seconds=600)


class Stage:
    def __init__(
        self, environment: Environment, spaces: Spaces, presentation: Presentation, key: int
    ) -> None:
        self.environment, self.spaces, self.presentation, self.key = environment, spaces, presentation, key
        self.has_pictures = presentation.can_draw(environment) or draws_itself(environment)
        self.film, self.is_faulty = Film(), False

    def play(self, controller: Controller | View, most: Limits, filmed: bool) -> None:
        """A view plays as its exported policy. `filmed` fills `film`, where the problem has pictures."""
        presentation, environment = self.presentation, self.environment
        pictures = presentation.most_turns(environment) * (filmed and presentation.can_draw(environment))

        def draw(started: Environment, agent: int) -> None:
            if pictures and len(self.witness.turns) < pictures + (agent < 0):
                self.film.add(presentation.picture(started, agent))

        self.witness = Witness(self.spaces, most, draw)
        environment = presentation.logging(environment) if pictures else environment
        if isinstance(controller, View):
            by_policy(environment, controller, self.key, self.witness)
        else:
            self.is_faulty = not by_controller(environment, controller, self.key, self.witness)

    @property
    def objectives(self) -> dict[str, float]:
        """Empty if the episode was cut short."""
        return dict(zip(self.environment.objectives, self.witness.objectives, strict=False))

    def frames(self, most: Limits) -> list[bytes]:
        try:
            return frames(self.environment, self.spaces, self.key, self.witness.turns, most)
        except Exception as error:
            raise InputError(f"the environment could not draw itself: {error}") from None

    def gif(self) -> bytes:
        from PIL import Image

        if self.film.length:
            return as_gif(as_image(self.film.at(turn)) for turn in range(self.film.length))
        return as_gif(Image.open(io.BytesIO(frame)) for frame in self.frames(GIF_LIMITS))
