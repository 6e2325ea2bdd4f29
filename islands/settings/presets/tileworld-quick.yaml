# A short tile-world run on two islands: the demo.
problem: {name: tileworld}
representation: growing-gnp
stop: {agent_steps: 75000000}
islands: {count: 2, population: 2}
training: {episodes: 8}
migration: {interval: 10, count: 1}
growth: {nodes: 100, credit: near, episodes: 256}
rules:
  best: 1
  worst: 1
  tuning: {enabled: true, share: 0.2}
