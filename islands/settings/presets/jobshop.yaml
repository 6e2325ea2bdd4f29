# A dynamic job shop: a dispatching rule for the mean flow time, or a front for several objectives.
generations: 160
problem: {name: jobshop, training_share: 0.25}
tree:
  operators: [add, sub, mul, div, min, max]
  max_nodes: 55
  max_depth: 12
  crossover_rate: 0.9
  subtree_mutation_rate: 0.2
  mutation_rate: 0.01
islands: {count: 2, population: 256}
migration: {interval: 5, count: 4}
selection: {method: pareto}
training: {episodes: 1}
validation: {episodes: 30, finalists: 16}
archive: {interval: 100, size: 16}
test: {episodes: 100}
