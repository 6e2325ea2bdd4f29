"""An environment that exposes every action, under names that mean something to each format."""

import islands

SCRIPT = "</script><script>window.hacked=1</script>"
QUOTES = 'a"b\'\'\'"""\\'
TEX = r"\input{x} 50% $&amp;_#"


class Probe(islands.Environment):
    """What agents observe never depends on what they do, and `trace` is a hash of all their actions."""

    judgments = {SCRIPT: ("=1+1", "<script>", QUOTES), "line\nbreak\x1b[2J": ("1", "0")}
    measurements = (TEX, "größe")
    cuts = {TEX: (0.25, 0.5, 0.75), "größe": (0.0,)}
    actions = ("=1+1", "<script>", QUOTES)
    default_action = 1
    agents = 2
    steps = 40
    objectives = {"<b>hits": "max", "rests": "min", "trace": "max"}

    def __init__(self):
        self.sign, self.level, self.trace, self.rests = 0, 0.5, 0, 0

    def observe(self, agent, judgments, measurements):
        if self.random() < 0.5:
            self.sign, self.level = self.randint(3), self.randint(9) / 8  # sometimes exactly on a cut
        judgments[0], judgments[1] = self.sign, agent
        measurements[0], measurements[1] = self.level, self.sign - self.level

    def act(self, agent, action):
        self.trace = (self.trace * 31 + action + 1) % 1_000_003
        self.rests += action == 2
        return 1.0 * (action == (self.sign + (self.level > 0.5)) % 3)

    def outcome(self, objectives):
        objectives[1], objectives[2] = self.rests, self.trace


TINY = {
    "generations": 8,
    "islands": {"count": 2, "population": 20},
    "migration": {"interval": 2},
    "training": {"episodes": 2},
    "validation": {"episodes": 3},
    "test": {"episodes": 6},
}
TUNED = {"enabled": True, "antecedents": 40, "rounds": 12, "episodes": 8, "size": 30, "pruning_rounds": 10}
