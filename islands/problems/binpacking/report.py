"""The bins filling, and what bin packing's names mean."""

from functools import lru_cache

from islands.problems.binpacking.environment import BinPacking
from islands.views.charts import BLUE, GREEN, ORANGE, SIZE, WIDTH
from islands.views.drawing import GRID, WHITE, Drawing, Shape, Text, box
from islands.views.presentation import Presentation

ACROSS, ROWS, TOP, TALL = 27, 5, 26, 56
PITCH = WIDTH / ACROSS


class LoggedBins(BinPacking):
    """Of bins with the same room, the oldest takes the item."""

    def __init__(self, packing: BinPacking) -> None:
        vars(self).update(vars(packing))
        self.contents: list[tuple[int, ...]] = []
        self.by_room: dict[int, list[int]] = {}

    def act(self, agent: int, action: int) -> float:
        room, item = int(self.rooms[action]), int(self.items[self.placed])
        if room == self.capacity:
            self.by_room[room] = [len(self.contents)]
            self.contents.append(())
        self.by_room[room].remove(chosen := min(self.by_room[room]))
        self.by_room.setdefault(room - item, []).append(chosen)
        self.contents[chosen] += (item,)
        return super().act(agent, action)


class Bins(Presentation):
    legend = (
        f"The last {ACROSS * ROWS} bins at most, as they were opened. Full ones are green. "
        "The item to be placed is orange."
    )
    terms = {
        "item": "The size of the item to be placed",
        "room": "The bin's room before the item goes in. A new bin has the whole capacity",
        "left": "Its room afterwards",
        "alike": "The open bins that have this room",
        "alike_after": "The open bins whose room is what would be left",
        "excess": "Per cent of bins over the fewest that could hold the items' total size",
        "best-fit": "The bin that is left with the least room",
        "sum-of-squares": "Keeps the counts of bins with each room even",
    }

    def most_turns(self, packing: BinPacking) -> int:
        return 300

    def logging(self, packing: BinPacking) -> LoggedBins:
        return LoggedBins(packing)

    def picture(self, packing: LoggedBins, agent: int) -> Drawing:
        shapes: list[Shape] = [Text(WIDTH, 10, f"bins: {packing.bins:,}", "end", SIZE)]
        if agent >= 0:
            item = int(packing.items[packing.placed])
            shapes += [Text(0, 10, f"item: {item:,}", "start", SIZE), box(70, 4, TALL, PITCH - 3, GRID)]
            shapes.append(box(70, 4, TALL * item / packing.capacity, PITCH - 3, ORANGE))
        first = max(0, (len(packing.contents) - 1) // ACROSS + 1 - ROWS) * ACROSS
        for place, items in enumerate(packing.contents[first:]):
            shapes += _bin(place, items, packing.capacity)
        return Drawing(WIDTH, TOP + ROWS * (TALL + 8), shapes)


@lru_cache(2 * ACROSS * ROWS)
def _bin(place: int, items: tuple[int, ...], capacity: int) -> list[Shape]:
    x, y = place % ACROSS * PITCH + 1, TOP + place // ACROSS * (TALL + 8)
    shapes: list[Shape] = [box(x, y, PITCH - 3, TALL, GRID)]
    top, colour = float(y + TALL), GREEN if sum(items) == capacity else BLUE
    for height in (TALL * item / capacity for item in items):
        top -= height
        shapes.append(box(x, top, PITCH - 3, height, colour, colour=WHITE, width=0.6))
    return shapes
