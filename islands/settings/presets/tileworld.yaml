# Our best on the tile-world: graphs that grow on two islands, then rules tuned by reward.
problem: {name: tileworld}
representation: growing-gnp
stop: {agent_steps: 1000000000}
islands: {count: 2, population: 2}
training: {episodes: 16}
validation: {episodes: 200}
migration: {interval: 20, count: 1}
growth: {nodes: 600, credit: near, episodes: 1536}
rules:
  best: 1
  worst: 1
  tuning: {enabled: true, share: 0.06, rounds: 850, pruning_rounds: 150}
