"""The problems. Each is one folder, with its keys, environment, baselines and part of the report."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Discriminator, Tag

from islands.plugins.resolver import Registry
from islands.problems.problem import ProblemSection

PROBLEMS = Registry(
    "problem.name",
    ProblemSection,
    {
        "tileworld": "islands.problems.tileworld.settings:TileWorldSettings",
        "allocation": "islands.problems.allocation.settings:AllocationSettings",
        "binpacking": "islands.problems.binpacking.settings:BinPackingSettings",
        "jobshop": "islands.problems.jobshop.settings:JobShopSettings",
        "inventory": "islands.problems.inventory.settings:InventorySettings",
        "ant": "islands.problems.ant.settings:AntSettings",
        "gymnasium": "islands.problems.gymnasium.settings:GymSettings",
        "module:name": "islands.problems.own.settings:CustomSettings",
    },
)


def kind_of(section: Any) -> str:
    name = section.get("name", "tileworld") if isinstance(section, dict) else getattr(section, "name", "")
    return "module:name" if ":" in str(name) else str(name)


if TYPE_CHECKING:
    ProblemSettings = ProblemSection
else:
    ProblemSettings = Annotated[
        reduce(operator.or_, (Annotated[PROBLEMS.find(name), Tag(name)] for name in PROBLEMS)),
        Discriminator(
            kind_of,
            custom_error_type="unknown_problem",
            custom_error_message=f"problem.name must be one of: {', '.join(PROBLEMS)}",
        ),
    ]
