"""Every key of a run, with its default and its limits."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, create_model, model_validator

from islands.plugins.section import IMPORT_PATH, Episodes, Section
from islands.problems import ProblemSettings
from islands.programs import AUTO, REPRESENTATIONS
from islands.search import SEARCHES
from islands.search.selection import SelectionSettings
from islands.settings.rules import RulesSettings

MAX_ISLANDS = 4096
MAX_GENERATIONS = 100_000_000


class IslandsSettings(Section):
    count: int = Field(2, ge=1, le=MAX_ISLANDS)
    population: int = Field(100, ge=2, le=1_000_000)
    overrides: dict[int, dict[str, Any]] = {}
    race: bool = False


class TrainingSettings(Section):
    episodes: Episodes = 10
    fresh: bool = True
    shared: bool = False
    candidates: int = Field(1, ge=1, le=100)


class MigrationSettings(Section):
    mode: Literal["async", "lagged", "none"] = "async"
    topology: Literal["ring", "torus", "star", "complete", "edges"] = "ring"
    edges: list[tuple[int, int]] = []
    interval: int = Field(10, ge=1)
    count: int = Field(2, ge=0)
    emigrants: str = Field("best", pattern=f"^(best|tournament|random|{IMPORT_PATH})$")
    replace: str = Field("worst", pattern=f"^(worst|random|{IMPORT_PATH})$")
    lag: int = Field(5, ge=1, le=10_000)
    mailbox: int = Field(4, ge=1, le=1000)


class EvaluatorsSettings(Section):
    count: Annotated[int, Field(ge=0, le=MAX_ISLANDS)] | None = None
    most: int = Field(64, ge=1, le=MAX_ISLANDS)  # cores that a run asks a cluster for


class ValidationSettings(Section):
    episodes: Episodes = 50
    finalists: int = Field(10, ge=1)


class ArchiveSettings(Section):
    interval: int = Field(25, ge=1)
    size: int = Field(100, ge=2, le=100_000)


class TestSettings(Section):
    episodes: Episodes = 200


class StopSettings(Section):
    agent_steps: Annotated[int, Field(ge=1)] | None = None
    seconds: Annotated[float, Field(gt=0)] | None = None
    target: float | None = None
    patience: Annotated[int, Field(ge=1)] | None = None


class CheckpointSettings(Section):
    seconds: float = Field(20, gt=0)


Formula = Annotated[str, Field(coerce_numbers_to_str=True)]


class TunedFormula(Section):
    formula: Formula
    #: The values to try for each of its constants.
    over: dict[str, Annotated[list[float], Field(min_length=1)]] = {}


class StartSettings(Section):
    programs: list[Formula] = Field([], max_length=1000)
    population: str | None = None
    pool: str | None = None


_KINDS = list(map(REPRESENTATIONS.find, REPRESENTATIONS))
#: The settings of the built-in representations, by key.
SECTIONS: dict[str, Any] = {key: (section, section()) for key, section in (kind.section for kind in _KINDS)}
_WithSections: Any = create_model("_WithSections", __base__=Section, **SECTIONS)


class Settings(_WithSections):
    seed: int = Field(0, ge=0, lt=2**63)
    generations: Annotated[int, Field(ge=1, le=MAX_GENERATIONS)] | None = None
    problem: ProblemSettings = Field({}, validate_default=True)  # type: ignore[assignment]
    objectives: list[str] = Field([], max_length=16)
    representation: str = Field(AUTO, pattern=REPRESENTATIONS.pattern.replace("(", f"({AUTO}|", 1))
    program: dict[str, JsonValue] = {}
    baselines: dict[str, Formula | TunedFormula | None] = Field({}, max_length=100)
    variation: Annotated[str, Field(pattern=f"^{IMPORT_PATH}$")] | None = None
    selection: SelectionSettings = SelectionSettings()
    training: TrainingSettings = TrainingSettings()
    islands: IslandsSettings = IslandsSettings()
    migration: MigrationSettings = MigrationSettings()
    evaluators: EvaluatorsSettings = EvaluatorsSettings()
    rules: RulesSettings = RulesSettings()
    validation: ValidationSettings = ValidationSettings()
    archive: ArchiveSettings = ArchiveSettings()
    test: TestSettings = TestSettings()
    stop: StopSettings = StopSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    start: StartSettings = StartSettings()
    timeout: float = Field(300, gt=0)
    report: bool = True
    code_folder: str | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        population, migration = self.islands.population, self.migration
        if self.selection.method not in SEARCHES and ":" not in self.selection.method:
            raise ValueError(f"selection.method must be {' or '.join(SEARCHES)} or module:name")
        if self.program and ":" not in self.representation:
            raise ValueError("`program` holds the arguments of a representation of your own")
        if migration.count > population and migration.mode != "none":
            raise ValueError(f"migration.count must not be above islands.population ({population})")
        if self.rules.tuning.enabled and not (self.rules.enabled and self.rules.best):
            raise ValueError("rules.tuning needs rules: rules.enabled must be true, and rules.best above 0")
        if bool(migration.edges) != (migration.topology == "edges"):
            raise ValueError("migration.edges and `migration.topology: edges` go together")
        for island in (*self.islands.overrides, *(end for edge in migration.edges for end in edge)):
            if island not in range(self.islands.count):
                where = "islands.overrides" if island in self.islands.overrides else "migration.edges"
                raise ValueError(f"{where} names island {island}, but they are 0 to {self.islands.count - 1}")
        return self


#: What one island may set for itself. The rest belongs to the whole run.
ISLAND_KEYS = (
    *("islands.population", "representation", "program", *SECTIONS, "variation", "selection", "training"),
    *("objectives", "migration.interval", "migration.count", "migration.emigrants", "migration.replace"),
    *("rules.best", "rules.worst"),
)
#: The representations' keys that a stored program can be tested under.
ADJUSTABLE_KEYS = [f"{kind.section[0]}.{key}" for kind in _KINDS for key in kind.adjustable]
