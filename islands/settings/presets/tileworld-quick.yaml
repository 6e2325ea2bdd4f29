# A short tile-world run on two islands: the demo.
problem: {name: tileworld}
stop: {agent_steps: 75000000}
growth: {nodes: 100, credit: near, episodes: 256}
rules:
  tuning: {enabled: true, share: 0.2}
