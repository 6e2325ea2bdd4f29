"""Plays a lesson: it credits each rival with what followed its draws, and moves the chances as it goes."""

from typing import Any

import numpy as np

from islands.evaluators.controller import Fields
from islands.evaluators.intrinsics import u64
from islands.evaluators.rng import draw
from islands.evaluators.spaces import Spaces
from islands.programs.genomes import join
from islands.programs.gnp.growing.evidence import watched_links, write_losses, write_splits
from islands.programs.gnp.growing.genome import EPISODE, RIVALS, branches_of
from islands.programs.gnp.growing.graph import Graph
from islands.programs.gnp.growing.walker import LANES, Walker

PERIOD = LANES  # episodes from one update to the next. A lesson has a whole number of them
DISCOUNTS = np.array([0.96, 0.995, 1], np.float32)  # by credit
MEMORY = 10  # periods, of the critic
TICKETS = 1 << 16
# A tally is one integer, so that the order of its terms cannot matter: a count in the low bits, and
# above them a sum of advantages in parts of the noise.
COUNT_BITS, PARTS, MOST_PARTS = 28, 32, 4096
_PRIZES = 1 / np.arange(1, PERIOD + 1)
#: What the first so many episodes of a period win together. Prizes have mean 0 and variance 1.
PRIZES = np.r_[0, np.cumsum((_PRIZES - _PRIZES.mean()) / _PRIZES.std())]
CLEAR, SAMPLE = 0.9, 4
_KEPT = np.dtype([("tally", np.int64), ("row", np.uint32), ("turn", np.uint32)])
_TURN = np.dtype([("agent", np.uint32), ("link", np.uint32), ("reward", np.float32), ("gain", np.float32)])


class Learner(Walker):
    """Graphs without a rate only play, so that one compiled loop serves for lessons and for tests."""

    slots = LANES  # episodes that have buffers

    def __init__(self, genomes: np.ndarray, spaces: Spaces, visits: int, learns: bool) -> None:
        self.learns, self.spaces, self._genomes = learns, spaces, genomes[: None if learns else 0]
        super().__init__(genomes, spaces, visits)
        if learns:
            self.together, self.tickets = (1, LANES), TICKETS

    def bounds(self, genomes: np.ndarray) -> np.ndarray:
        if not self.learns:
            return super().bounds(genomes)
        return np.rint(TICKETS * np.cumsum(genomes["chance"], axis=2, dtype=float))

    def memory(self, spaces: Spaces) -> Fields:
        return [
            *super().memory(spaces),
            *((name, np.uint64) for name in ("slot", "turn", "drawn", "link", "salt")),
            *((name, np.float64) for name in ("earned", "squares", "errors")),
            ("ahead", np.float32, (spaces.agents,)),  # the return after an agent's turn, as far as known
            ("unknown", np.float32, (spaces.agents,)),  # the weight in it of that turn's own value
        ]

    def widen(self, episodes: int) -> None:
        self.slots = episodes + PERIOD

    def prepare(self) -> None:
        genomes, links, results = self._genomes, self.links, self.spaces.results
        count, cells, slots = len(genomes), sum(results), self.slots * self.learns
        self.table = self.table.copy()
        self.chance = genomes["chance"][:, :links].reshape(-1, RIVALS).copy()
        self.value, self.worth = genomes["value"][:, :links].flatten(), genomes["worth"].copy()
        self.recent = genomes["use"][:, :links].flatten() * np.float32(PERIOD * MEMORY)
        self.noise, self.rate, self.bonus = (genomes[name].copy() for name in ("noise", "rate", "bonus"))
        self.discount, self.whole = DISCOUNTS[genomes["credit"]], genomes["credit"] == EPISODE
        self.cells = (np.cumsum(results) - results).astype(np.uint32)  # each judgment's first result

        room = min(max(1024, 64 * self.spaces.agents), 1 << 16)
        self.turns, self.seen = (
            np.empty((slots, room), _TURN),
            np.empty((slots, room, len(results)), np.min_scalar_type(cells)),
        )
        self.draws = np.empty((slots, room * self.visits), np.uint32)  # turn, link and rival
        self.kept = np.empty(room * self.visits * self.learns, _KEPT)
        self.met = np.zeros((slots, links), np.uint8)  # the rival that a whole episode drew, plus 1

        self.earned, self.finished = np.zeros(slots), np.zeros(PERIOD, np.int64)  # the period's slots
        self.begun, self.ended = np.zeros((2, count), np.int64)
        self.misses = np.zeros((count, 2))  # the critic's squared errors, and their number
        self.by_rival = np.zeros((count * links, RIVALS), np.int64)
        self.by_result = np.zeros((count, cells), np.int64)
        self.totals = np.zeros((count * links, 2, RIVALS))  # the lesson's draws and advantages
        self._watched = watched_links(genomes, links, cells)
        self.watch = np.zeros((count, links), np.uint32)  # a link's row of `by_both`; row 0 is spare
        rows = 1 + np.arange(self._watched.size).reshape(self._watched.shape)
        np.put_along_axis(self.watch, self._watched, rows, axis=1)
        self.by_both = np.zeros(((1 + rows.size) * RIVALS, cells), np.int64)

    def result(self) -> np.ndarray | None:
        if not self.learns:
            return None
        genomes, links = join([self._genomes]), self.links
        totals = self.totals.reshape(len(genomes), links, 2, RIVALS)
        genomes["chance"][:, :links] = self.chance.reshape(len(genomes), links, RIVALS)
        genomes["value"][:, :links] = self.value.reshape(len(genomes), links)
        genomes["worth"], genomes["noise"], genomes["rate"] = self.worth, self.noise, 0
        use = totals[:, :, 0].sum(axis=2) / self.ended[:, None]
        genomes["use"][:, :links] = 0.7 * use + 0.3 * genomes["use"][:, :links]
        tallies = self.by_both[RIVALS:].reshape(*self._watched.shape, RIVALS, -1)
        for at, genome in enumerate(genomes):
            graph = Graph(genome, branches_of(self.spaces), self.judgments)
            write_losses(graph, totals[at], self.ended[at])
            write_splits(
                graph, self._watched[at], *(part.astype(np.float32) for part in unpacked(tallies[at]))
            )
        return genomes

    def begin(self, lane: Any) -> None:
        super().begin(lane)
        if self.learns:
            lane.slot = self.begun[lane.individual] % len(self.turns)
            self.begun[lane.individual] += 1
            if self.whole[lane.individual]:
                lane.salt = draw(lane) << u64(32) | u64(1)

    def set_out(self, lane: Any) -> None:
        super().set_out(lane)
        if self.learns:
            if lane.turn == self.turns.shape[1]:
                self.look_back(lane, False)
            turn, seen = self.turns[lane.slot, lane.turn], self.seen[lane.slot, lane.turn]
            turn.agent, turn.reward = lane.agent, lane.reward[lane.agent]
            for judgment in range(self.judgments):
                seen[judgment] = self.cells[judgment] + lane.judgments[judgment]

    def luck(self, lane: Any, link: Any) -> Any:
        """With a salt, a link draws the same rival throughout the episode."""
        if not lane.salt:
            return draw(lane)
        mixed = (lane.salt + link) * u64(0x9E3779B97F4A7C15)
        return (mixed ^ mixed >> u64(32)) * u64(0xBF58476D1CE4E5B9) >> u64(32)

    def took(self, lane: Any, link: Any, rival: Any) -> None:
        if self.learns:
            self.draws[lane.slot, lane.drawn] = lane.turn << u64(16) | link << u64(3) | rival
            lane.drawn, lane.link = lane.drawn + u64(1), link

    def arrive(self, lane: Any) -> None:
        super().arrive(lane)
        if self.learns:
            self.turns[lane.slot, lane.turn].link = lane.link
            lane.turn += u64(1)

    def end(self, lane: Any) -> None:
        if not self.learns:
            return
        self.look_back(lane, lane.terminal)
        own, earned = lane.individual, lane.earned
        for agent in range(len(lane.reward)):
            earned += lane.reward[agent]
        self.finished[self.ended[own] % PERIOD], self.earned[lane.slot] = lane.slot, earned
        self.misses[own, 0] += lane.squares
        self.misses[own, 1] += lane.errors
        self.ended[own] += 1
        if self.ended[own] % PERIOD == 0:
            if lane.salt:
                self.credit_episodes(own, lane.offset)
            self.update(own)

    def look_back(self, lane: Any, is_over: bool) -> None:
        """Empty the lane's buffers."""
        if lane.salt:
            for at in range(lane.turn):
                lane.earned += self.turns[lane.slot, at].reward
            for at in range(lane.drawn):
                drawn = self.draws[lane.slot, at]
                self.met[lane.slot, (drawn & 0xFFFF) >> 3] = (drawn & 7) + 1
        else:
            self.credit_turns(lane, is_over)
            self.credit_draws(lane)
        lane.turn = lane.drawn = 0

    def credit_turns(self, lane: Any, is_over: bool) -> None:
        """Find each turn's gain: its return, less the worth of what was seen."""
        own, turns, squares = lane.individual, self.turns[lane.slot], 0.0
        discount, unit = self.discount[own], self.unit(own)
        worth, by_result = self.worth[own], self.by_result[own]
        for agent in range(len(lane.ahead)):
            lane.ahead[agent], lane.unknown[agent] = lane.reward[agent], 0 if is_over else discount
        for back in range(lane.turn):
            at = lane.turn - u64(1) - u64(back)
            turn, seen, base = turns[at], self.seen[lane.slot, at], np.float32(0)
            for judgment in range(self.judgments):
                base += worth[seen[judgment]]
            agent, expected = turn.agent, base + self.value[lane.offset + turn.link]
            ahead = lane.ahead[agent] + lane.unknown[agent] * expected
            lane.ahead[agent], lane.unknown[agent] = turn.reward + discount * ahead, 0
            turn.gain, error = ahead - base, ahead - expected
            tally = _tally(error * unit)
            squares += np.float64(error) * error
            for judgment in range(self.judgments):
                by_result[seen[judgment]] += tally
        lane.squares += squares
        lane.errors += lane.turn

    def credit_draws(self, lane: Any) -> None:
        turns, draws, offset, kept = self.turns[lane.slot], self.draws[lane.slot], lane.offset, u64(0)
        seen, watch, unit = self.seen[lane.slot], self.watch[lane.individual], self.unit(lane.individual)
        for at in range(lane.drawn):
            turn, link, rival = u64(draws[at] >> 16), u64((draws[at] & 0xFFFF) >> 3), u64(draws[at] & 7)
            tally = _tally((turns[turn].gain - self.value[offset + link]) * unit)
            self.by_rival[offset + link, rival] += tally
            one = self.kept[kept]
            one.tally, one.row, one.turn = tally, u64(watch[link]) * u64(RIVALS) + rival, turn
            # A clear favourite is drawn so often that a sample tells enough.
            is_news = (self.chance[offset + link, rival] < CLEAR) | (turn % u64(SAMPLE) == 0)
            kept += u64(is_news & (watch[link] != 0))
        for at in range(kept):
            one = self.kept[at]
            row, results, tally = self.by_both[one.row], seen[one.turn], one.tally
            for judgment in range(self.judgments):
                row[results[judgment]] += tally

    def credit_episodes(self, own: Any, offset: Any) -> None:
        """The period's episodes race. Ranks show a small gain even beside mutations that lose all."""
        for slot in self.finished:
            better = equal = 0
            for other in self.finished:
                better += self.earned[other] > self.earned[slot]
                equal += self.earned[other] == self.earned[slot]
            tally, met = _tally(PARTS * (PRIZES[better + equal] - PRIZES[better]) / equal), self.met[slot]
            for link in range(len(met)):
                if met[link]:
                    self.by_rival[offset + u64(link), met[link] - 1] += tally
                    met[link] = 0

    def unit(self, own: Any) -> Any:
        """Times this, an error is in parts of the noise. The first rewards only show how large that is."""
        return PARTS / self.noise[own] if self.noise[own] > 0 else 0.0

    def update(self, own: Any) -> None:
        noise = self.noise[own]
        for link in range(own * self.links, (own + 1) * self.links):
            self.move_chances(link, noise, self.rate[own], self.bonus[own])
        for cell in range(self.worth.shape[1]):
            count, total = unpacked(self.by_result[own, cell])
            self.worth[own, cell] += noise * total / (count + 10) * 2 / (MEMORY * self.judgments)
            self.by_result[own, cell] = 0
        latest = np.sqrt(self.misses[own, 0] / max(1.0, self.misses[own, 1]))
        self.noise[own] = max(latest / 2, 0.8 * noise + 0.2 * latest)
        self.misses[own, 0] = self.misses[own, 1] = 0

    def move_chances(self, link: Any, noise: float, rate: float, bonus: float) -> None:
        """Each rival moves by its policy gradient, in standard errors, so one rate suits every link."""
        tallies, chances, both, rivals = self.by_rival[link], self.chance[link], 0, 0
        for rival in range(RIVALS):
            both += tallies[rival]
            rivals += chances[rival] > 0
        count, total = unpacked(both)
        self.recent[link] = recent = self.recent[link] * (1 - 1 / MEMORY) + count
        if not count:
            return
        self.value[link] += noise * total / recent
        usual, whole = max(count, recent / MEMORY), 0.0
        for rival in range(RIVALS):
            (draws, advantage), chance = unpacked(tallies[rival]), np.float64(chances[rival])
            self.totals[link, 0, rival] += draws
            self.totals[link, 1, rival] += advantage - draws * total / count
            tallies[rival] = 0
            if chance > 0:
                gradient = advantage - chance * total + bonus * count * (1 / rivals - chance)
                step = rate * gradient / (np.sqrt(usual * chance * abs(1 - chance)) + 1)
                factor = 1 + min(abs(step), 1.0)
                chances[rival] = max(chance * (factor if step > 0 else 1 / factor), 1e-4)
                whole += chances[rival]
        bound = 0.0
        for rival in range(RIVALS):
            chances[rival] /= whole
            bound += chances[rival]
            self.table[link, RIVALS + rival] = np.int64(bound * TICKETS + 0.5)


def _tally(parts: Any) -> Any:
    return (np.int64(max(-MOST_PARTS, min(MOST_PARTS, parts))) << COUNT_BITS) + 1


def unpacked(tally: Any) -> tuple[Any, Any]:
    """Its count, and its sum in units of the noise."""
    return tally & (1 << COUNT_BITS) - 1, (tally >> COUNT_BITS) / PARTS
