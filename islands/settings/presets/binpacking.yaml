# Online bin packing: a short formula that chooses each item's bin.
generations: 80
problem: {name: binpacking}
tree:
  operators: [add, sub, mul, div, min, max]
  max_nodes: 25
  initial_depth: 4
  edit_rate: 0.3
  crossover_rate: 0.9
  mutation_rate: 0.02
# One population often settles on a mediocre formula, so several search apart for most of the run.
islands: {count: 8, population: 64}
migration: {interval: 55}
selection: {tournament: 5, elites: 2}
training: {episodes: 1}
validation: {episodes: 60, finalists: 4}
