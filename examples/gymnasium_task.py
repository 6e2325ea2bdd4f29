"""Evolves a controller for a Gymnasium task:  python gymnasium_task.py [CartPole-v1|Acrobot-v1] [SEED]"""

import sys

import islands


def evolve(task="CartPole-v1", seed=0, changes=None, **options):
    settings = {
        "problem": {"name": "gymnasium", "id": task},
        "generations": 15,
        "islands": {"count": 2, "population": 50},
        "representation": "score-tree",  # computes with the measurements; GNP sees only thresholds on them
        "selection": {"tournament": 4, "elites": 3},
        "training.episodes": 3,
        "validation": {"episodes": 20, "finalists": 5},
        "test.episodes": 100,
        "rules.enabled": False,
    }
    return islands.run(settings, changes, seed=int(seed), **options)


if __name__ == "__main__":
    print(f"{evolve(*sys.argv[1:]).summary['test']['champion']['mean']:.1f} over 100 unseen episodes")
