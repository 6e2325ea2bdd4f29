# Our best on task allocation: a front of error against logTime, by NSGA-II on small score trees.
generations: 360
problem:
  name: allocation
  attributes: [solvedTasks, busy, errorGap, timeGap]
  memory: shared
  log_time: true
objectives: [error, log_time]
representation: score-tree
tree: {max_nodes: 40, max_depth: 12, operators: [add, sub, mul, min, max, if], edit_rate: 0.7}
islands: {count: 2, population: 80}
selection: {method: nsga2, tournament: 2}
training: {episodes: 4, fresh: true}
validation: {episodes: 128}
archive: {interval: 30, size: 100}
