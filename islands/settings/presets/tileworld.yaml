# Our best on the tile-world: a graph that grows, then rules tuned by reward.
problem: {name: tileworld}
stop: {agent_steps: 1000000000}
islands: {count: 1}  # at equal steps, one long course beats two short ones
validation: {episodes: 200}
growth: {nodes: 600, credit: near, episodes: 1536}
rules:
  tuning: {enabled: true, share: 0.06, rounds: 850, pruning_rounds: 150}
