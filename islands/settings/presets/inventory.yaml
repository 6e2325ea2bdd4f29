# An inventory with lost sales: a formula for how much to order.
generations: 120
problem: {name: inventory}
tree: {max_nodes: 31}
islands: {count: 2, population: 128}
selection: {method: pareto}
training: {episodes: 16, shared: true}
validation: {episodes: 400}
test: {episodes: 4000}
