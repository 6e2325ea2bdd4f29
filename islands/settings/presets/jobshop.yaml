# A dynamic job shop: a dispatching rule for the mean flow time, or a front for several objectives.
generations: 230
problem: {name: jobshop, training_share: 0.25}
tree:
  operators: [add, sub, mul, div, min, max]
  max_nodes: 63
  max_depth: 12
  crossover_rate: 0.9
  subtree_mutation_rate: 0.2
  mutation_rate: 0.01
# Island 0 plays enough episodes to tell small gains, and refines what the others find on few.
islands:
  count: 2
  population: 256
  overrides:
    0:
      islands: {population: 64}
      training: {episodes: 6}
      selection: {tournament: 4}
      tree: {edit_rate: 0.9}
migration: {interval: 10, count: 3}
selection: {method: pareto}
training: {episodes: 2, shared: true}
validation: {episodes: 30, finalists: 16}
archive: {interval: 120, size: 16}
test: {episodes: 200}
