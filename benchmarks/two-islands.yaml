# What the benchmarks of overhead run: the paper's graphs on two islands, and a short tuning of rules.
generations: 200
problem: {name: tileworld}
representation: gnp
islands: {count: 2, population: 100}
training: {episodes: 6, fresh: true}
rules:
  tuning: {enabled: true, antecedents: 200, rounds: 120, episodes: 32, size: null}
