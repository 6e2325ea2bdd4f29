# A dynamic job shop: a dispatching rule for the mean flow time.
generations: 40
problem: {name: jobshop}
tree: {max_nodes: 47}
islands: {count: 2, population: 128}
training: {episodes: 1, shared: true}
validation: {episodes: 20}
test: {episodes: 100}
