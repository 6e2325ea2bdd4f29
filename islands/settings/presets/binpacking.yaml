# Online bin packing: a short formula that chooses each item's bin.
generations: 80
problem: {name: binpacking}
tree: {max_nodes: 25}
islands: {count: 2, population: 128}
training: {episodes: 1, shared: true}
validation: {episodes: 30}
test: {episodes: 100}
