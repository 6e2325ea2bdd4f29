"""The settings with which score trees enter a race."""

from typing import Any

from islands.evaluators.spaces import Spaces
from islands.programs.numeric.decoders import MAX_SCORES
from islands.programs.trees.entrants import MOST_NODES, broad, for_a_front, racing
from islands.programs.trees.settings import USUAL_OPERATORS

#: The share of a memetic search's episodes that go to its local search; and with a score for each action.
TUNING, SCORES_TUNING = 0.65, 0.9
FEW_ACTIONS = 8


def entrants(spaces: Spaces, episodes: int, objectives: int) -> list[dict[str, Any]]:
    """Two decoders, where the actions may be in order or not. Or else two searches, which share migrants."""
    tree = {"max_depth": 12, "operators": USUAL_OPERATORS, "weights": "unit", "edit_rate": 0.5}
    forms = [{f"tree.{key}": value for key, value in (tree | form).items()} for form in _forms(spaces)]
    if objectives > 1:
        return [form | for_a_front(episodes) for form in forms]
    memetics = [form | _memetic(episodes, form.get("tree.decoder") == "scores") for form in forms]
    return memetics + [forms[0] | broad(episodes)] * (len(forms) == 1)


def _memetic(episodes: int, competing: bool) -> dict[str, Any]:
    """Breeding seldom improves a score for each action, which have many weights to tune."""
    arguments = {"selection.arguments.tuning": SCORES_TUNING} if competing else {}
    return (
        racing(episodes, 1 - (SCORES_TUNING if competing else TUNING))
        | {"selection.method": "memetic"}
        | arguments
    )


def _forms(spaces: Spaces) -> list[dict[str, Any]]:
    actions = len(spaces.actions)
    if not actions:
        return [{"max_nodes": MOST_NODES}]
    # Bands lie on both sides of 0, so that a sum of signed inputs reaches them all.
    bands = {"max_nodes": MOST_NODES, "decoder": "bands", "threshold": 1 - actions / 2}
    scores = {"max_nodes": max(MOST_NODES, 4 * actions), "decoder": "scores", "initial_depth": 1}
    if actions > MAX_SCORES or (actions == 2 and not spaces.masked):
        return [bands]
    return [scores] if spaces.masked else [scores, bands] if actions <= FEW_ACTIONS else [bands, scores]
