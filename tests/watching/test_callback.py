import math

import numpy as np
import pytest

import islands
from islands.results.answer import answer_of

PACED = {"generations": None, "stop.agent_steps": 200_000}


def test_it_is_told_every_row_of_the_history_and_changes_nothing(small, calm):
    seen = []
    run = small(callback=lambda now: seen.append(now) or 7)  # only True stops a run
    columns = ["island", "generation", "best", "mean", "best_size", "seconds"]
    told = [{name: getattr(now, name) for name in columns} for now in seen]
    assert (
        sorted(told, key=lambda row: (row["island"], row["generation"]))
        == run.history.select(columns).to_pylist()
    )
    assert run.summary["digest"] == calm.summary["digest"] and run.summary["stopped_by"] == "generations"
    scores = [now.validation for now in seen]
    assert scores == sorted(scores, reverse=True) and scores[-1] == min(
        run.validation["score"].to_pylist()[:-1]
    )
    assert seen[-1].done == 1 and seen[-1].baselines == run.baselines


@pytest.mark.parametrize("changes", [{"generations": 10_000}, PACED, PACED | {"representation": "auto"}])
def test_true_finishes_the_run_and_a_replay_repeats_it(small, changes):
    seen = []
    run = small(changes, callback=lambda now: seen.append(now) or np.bool_(now.generation >= 7))
    assert (run.summary["status"], run.summary["stopped_by"]) == ("finished", "callback")
    assert max(run.history["generation"].to_pylist()) == 7 and len(run.history) == len(seen)
    assert small.replayed(run).summary["digest"] == run.summary["digest"]


def test_true_at_once_still_gives_every_island_a_generation(small):
    run = small(callback=lambda now: True)
    assert (run.summary["status"], run.summary["generations"]) == ("finished", 1)


@pytest.mark.parametrize("changes", [{"generations": 10_000}, PACED])
def test_a_replay_repeats_a_run_that_ran_out_of_patience(small, changes):
    run = small(changes | {"stop.patience": 3})
    assert (run.summary["status"], run.summary["stopped_by"]) == ("finished", "patience")
    assert small.replayed(run).summary["digest"] == run.summary["digest"]


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), SystemExit(3), KeyboardInterrupt()])
def test_its_error_reaches_the_caller_and_leaves_the_results_so_far(small, calm, error):
    def callback(now):
        if now.generation == 4:
            raise error

    with pytest.raises(type(error)) as caught:
        small(callback=callback, out=(folder := small.folder()))
    assert caught.value is error and f"islands resume {folder}" in error.__notes__[-1]
    left = islands.load(folder)
    assert (left.summary["status"], left.summary["generations"]) == ("interrupted", 4)
    assert math.isfinite(left.summary["test"]["champion"]["mean"]) and "class Policy" in islands.export(left)
    seen = []
    whole = islands.resume(left, objects=[small.problem], inline=True, progress=False, callback=seen.append)
    assert whole.summary["digest"] == calm.summary["digest"] and len(seen) == 24 - len(left.history)


def test_it_can_end_an_extension(small):
    options = {"objects": [small.problem], "inline": True, "progress": False}
    run = islands.resume(small(), {"generations": 99}, callback=lambda now: now.generation >= 14, **options)
    assert (run.summary["stopped_by"], run.summary["generations"], run.pending) == ("callback", 14, False)


def test_the_answer_of_an_extension_under_way_exports_its_own_best(small):
    commands, first = [], small()

    def look(now):
        commands.append(answer_of(islands.load(now.folder)).export)

    islands.resume(
        first, {"generations": 13}, objects=[small.problem], inline=True, progress=False, callback=look
    )
    assert commands[0].startswith(f"islands export {first.folder}/pending-extension ")


def test_what_cannot_be_called_is_refused_before_the_run(small, tmp_path):
    with pytest.raises(islands.InputError, match="callback must be a function"):
        small(callback=[print])
    assert not list(tmp_path.iterdir())
