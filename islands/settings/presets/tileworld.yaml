# Our best on the tile-world: graphs that grow on two islands, then rules tuned by reward.
problem: {name: tileworld}
stop: {agent_steps: 1000000000}
validation: {episodes: 200}
growth: {nodes: 600, credit: near, episodes: 1536}
rules:
  tuning: {enabled: true, share: 0.06, rounds: 850, pruning_rounds: 150}
