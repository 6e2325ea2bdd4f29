"""Adds a search, epsilon-lexicase selection (La Cava, Spector and Danai, 2016):  python own_search.py"""

import numpy as np

import islands


class Lexicase(islands.Search):
    """Keeps the near-best on one episode after another, in a random order, and breeds from what is left."""

    def ask(self, population, state, rng):
        costs = np.nan_to_num(state["costs"], posinf=1e300)  # a program that overflowed costs infinity
        epsilons = np.median(abs(costs - np.median(costs, axis=0)), axis=0)
        parents = [self.parent(costs, epsilons, rng) for _ in range(self.config.size - 1)]
        children = self.config.breed(population.genomes[parents], rng)
        return islands.Candidates(np.concatenate([children, population.genomes[:1]]))

    def tell(self, scored, state):
        state["costs"] = scored.episode_costs[:, :, 0]  # [individual, episode]

    def parent(self, costs, epsilons, rng):
        left = np.arange(len(costs))
        for episode in rng.permutation(costs.shape[1]):
            left = left[costs[left, episode] <= costs[left, episode].min() + epsilons[episode]]
        return rng.choice(left)


SETTINGS = {"generations": 30, "selection.method": Lexicase}

if __name__ == "__main__":
    print(islands.show(islands.run("allocation-paper", SETTINGS)))
