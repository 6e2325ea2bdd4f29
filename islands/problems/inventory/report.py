"""The stock over time, and what the inventory's names mean."""

from typing import Any

from islands.problems.inventory.environment import Inventory
from islands.views.charts import BLUE, GREEN, ORANGE, SIZE, WIDTH
from islands.views.drawing import GRID, MUTED, Dot, Drawing, Line, Shape, Text, box
from islands.views.presentation import Presentation

PERIODS, LEFT, TOP, BOTTOM = 40, 44, 30, 220  # the periods in a window, and the plot's edges


class LoggedInventory(Inventory):
    def __init__(self, inventory: Inventory) -> None:
        vars(self).update(vars(inventory))
        self.past: list[tuple[int, int, int]] = []  # on hand, demand and order

    def act(self, agent: int, action: Any) -> float:
        self.past.append((int(self.stock[0]), int(self.demands[self.period]), int(action[0])))
        return super().act(agent, action)


class Stock(Presentation):
    legend = (
        "Blue bars are the stock on hand at the start of each period, and pale ones what is on its way. "
        "Orange is demand that was lost, and green dots are orders."
    )
    terms = {
        "on_hand": "The stock, before this period's demand",
        **{f"due_{at}": f"What arrives in {at} period{'s' * (at > 1)}" for at in range(1, 30)},
        "order": "How much to order now",
        "cost": "The mean cost of a period, for stock that is held and demand that is lost",
        "base-stock": "Orders up to a fixed level, counting what is on its way",
        "capped-base-stock": "The same, with a limit on each order",
    }

    def most_turns(self, inventory: Inventory) -> int:
        return 300

    def logging(self, inventory: Inventory) -> LoggedInventory:
        return LoggedInventory(inventory)

    def picture(self, inventory: LoggedInventory, agent: int) -> Drawing:
        """The window moves on by half its span at a time."""
        now, (on_hand, *due) = inventory.period, inventory.stock.tolist()
        first, pitch = max(0, 2 * now // PERIODS - 1) * PERIODS // 2, (WIDTH - LEFT) / (PERIODS + len(due))
        highest = max(on_hand, *due, *map(max, inventory.past[first:]), 4)
        top = 1 << (highest - 1).bit_length()

        def y(units: float) -> float:
            return BOTTOM - (BOTTOM - TOP) * units / top

        def bar(period: int, low: int, high: int, colour: str, **look: Any) -> Line:
            return box(
                LEFT + (period - first) * pitch, y(high), 0.8 * pitch, y(low) - y(high), colour, **look
            )

        shapes: list[Shape] = [Text(WIDTH, 10, f"on hand: {on_hand:,}", "end", SIZE)]
        shapes += [Text(0, 10, "units", "start", SIZE), Text(WIDTH / 2, BOTTOM + 28, "period", size=SIZE)]
        for units in range(0, top + 1, top // 4):
            shapes.append(Line(((LEFT, y(units)), (WIDTH, y(units))), GRID))
            shapes.append(Text(LEFT - 5, y(units), f"{units:.4g}", "end", SIZE, MUTED))
        for period in range(first, first + PERIODS, 10):
            shapes.append(
                Text(LEFT + (period - first + 0.4) * pitch, BOTTOM + 11, str(period), "middle", SIZE, MUTED)
            )
        for period, (held, demand, order) in enumerate(inventory.past[first:], first):
            shapes += [bar(period, 0, held, BLUE), *[bar(period, held, demand, ORANGE)] * (demand > held)]
            shapes.append(Dot(LEFT + (period - first + 0.4) * pitch, y(order), 2.6, GREEN, "#fff"))
        shapes += [bar(now + at, 0, units, BLUE, opacity=0.3) for at, units in enumerate(due, 1)]
        return Drawing(WIDTH, BOTTOM + 38, [*shapes, bar(now, 0, on_hand, BLUE)])
