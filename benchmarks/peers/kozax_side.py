"""Kozax on gymnax's Pendulum. Run it as a program: it prints each repeat's `pace` or final `score`."""

import os
import sys
import time

FINALISTS, VALIDATION, TEST = 10, 50, 2000


def main(
    figure: str, cores: int, islands: int, population: int, episodes: int, generations: int, repeats: int
) -> None:
    # Kozax shares a population out among devices, and without this the processor is one.
    os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={cores}"
    import jax
    from kozax.fitness_functions.Gymnax_fitness_function import GymFitnessFunction
    from kozax.genetic_programming import GeneticProgramming

    task = GymFitnessFunction("Pendulum-v1")
    step = task.env.step

    def older_step(*arguments):  # gymnax tells the two kinds of end apart, and Kozax expects one flag
        observation, state, reward, terminated, truncated, info = step(*arguments)
        return observation, state, reward, terminated | truncated, info

    task.env.step = older_step
    search = GeneticProgramming(
        generations,
        population,
        task,
        variable_list=[["x0", "x1", "x2"]],
        num_populations=islands,
        migration_size=4,
        max_nodes=31,
    )

    def evolve(programs, key, count):
        """The last generation and its fitness, on new episodes in each generation, and its children."""
        for _ in range(count):
            key, worlds, scoring, breeding = jax.random.split(key, 4)
            fitness, scored = search.evaluate_population(
                programs, jax.random.split(worlds, episodes), scoring
            )
            programs = jax.block_until_ready(search.evolve_population(scored, fitness, breeding))
        return scored, fitness, programs

    def pace(seed):
        began = time.perf_counter()
        evolve(warm, jax.random.PRNGKey(seed), generations)
        return generations * islands * population * episodes * task.num_steps / (time.perf_counter() - began)

    def score(seed):
        """As for DEAP: the best on validation episodes of the last generation's best, on test episodes."""
        jax.clear_caches()  # Kozax compiles in every generation, and a few seeds use up the memory maps
        start, run, validation, test = jax.random.split(jax.random.PRNGKey(seed), 4)
        programs, fitness, _ = evolve(search.initialize_population(start), run, generations)
        finalists = programs.reshape(-1, *programs.shape[2:])[fitness.ravel().argsort()[:FINALISTS]]
        costs = [cost(one, jax.random.split(validation, VALIDATION)) for one in finalists]
        return -float(
            cost(finalists[jax.numpy.nanargmin(jax.numpy.array(costs))], jax.random.split(test, TEST))
        )

    cost = jax.jit(lambda program, worlds: task(program, worlds, search.tree_evaluator))
    if figure == "pace":  # the first two generations compile
        warm = evolve(search.initialize_population(key := jax.random.PRNGKey(0)), key, 2)[2]
    print("\nfigures:", *map(pace if figure == "pace" else score, range(repeats)))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
