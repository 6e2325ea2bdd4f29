# An inventory with lost sales: a formula for how much to order.
problem: {name: inventory}
stop: {agent_steps: 250000000}
validation: {episodes: 400}
test: {episodes: 4000}
