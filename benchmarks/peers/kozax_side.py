"""Kozax on gymnax's Pendulum. Run it as a program: it prints the steps a second of each repeat."""

import os
import sys
import time


def main(cores: int, islands: int, population: int, episodes: int, generations: int, repeats: int) -> None:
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
    key = jax.random.PRNGKey(0)
    worlds, programs = jax.random.split(key, episodes), search.initialize_population(key)
    paces = []
    for count in (2, *[generations] * repeats):  # the first two compile
        began = time.perf_counter()
        for _ in range(count):
            key, scoring, breeding = jax.random.split(key, 3)
            fitness, programs = search.evaluate_population(programs, worlds, scoring)
            programs = jax.block_until_ready(search.evolve_population(programs, fitness, breeding))
        paces.append(count * islands * population * episodes * task.num_steps / (time.perf_counter() - began))
    print("\nsteps/s", *paces[1:])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
