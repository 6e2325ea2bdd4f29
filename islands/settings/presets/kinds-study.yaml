# Sweep: `auto` against each kind of program at equal steps, on eleven problems, and alone on four more.
# It needs the extras envpool and box2d.
seeds: 5
base: {test.episodes: 1000}
conditions:
  CartPole: &actions
    problem: {name: gymnasium, id: CartPole-v1, engine: envpool}
    stop.agent_steps: 2e6
    grid: {representation: [auto, growing-gnp, gnp, decision-tree, score-tree]}
  Acrobot: {<<: *actions, problem: {name: gymnasium, id: Acrobot-v1, engine: envpool}, stop.agent_steps: 1e7}
  MountainCar: {<<: *actions, problem: {name: gymnasium, id: MountainCar-v0, engine: envpool}, stop.agent_steps: 1e7}
  LunarLander: {<<: *actions, problem: {name: gymnasium, id: LunarLander-v3, engine: envpool}, stop.agent_steps: 3e7}
  tileworld: {<<: *actions, problem: {name: tileworld}, stop.agent_steps: 1e8, seeds: 10}
  ant: {<<: *actions, problem: {name: ant}, stop.agent_steps: 5e7, seeds: 10}

  # Only score trees make these decisions, so `auto` is that kind. Its two searches exchange migrants, or do not.
  MountainCarContinuous: &formulas
    problem: {name: gymnasium, id: MountainCarContinuous-v0, engine: envpool}
    stop.agent_steps: 1e7
    grid: {migration.mode: [async, none]}
  Pendulum: {<<: *formulas, problem: {name: gymnasium, id: Pendulum-v1, engine: envpool}, stop.agent_steps: 3e7}
  binpacking: {<<: *formulas, problem: {name: binpacking}, stop.agent_steps: 5e7, test.episodes: 200, seeds: 10}
  jobshop: {<<: *formulas, problem: {name: jobshop}, stop.agent_steps: 5e7, test.episodes: 200, seeds: 10}
  inventory: {<<: *formulas, problem: {name: inventory}, stop.agent_steps: 5e7, seeds: 10}

  # These have few situations, so graphs are also planned.
  FrozenLake: {problem: {name: gymnasium, id: FrozenLake-v1}, stop.agent_steps: 1e6}
  CliffWalking: {problem: {name: gymnasium, id: CliffWalking-v1, steps: 200}, stop.agent_steps: 1e6, test.episodes: 20}
  Taxi: {problem: {name: gymnasium, id: Taxi-v4}, stop.agent_steps: 1e6}
  Blackjack: {problem: {name: gymnasium, id: Blackjack-v1}, stop.agent_steps: 1e6, test.episodes: 50000}
metrics: [champion, random, test.champion.size]
compare:
  migration:
    - ["MountainCarContinuous, migration.mode=async", "MountainCarContinuous, migration.mode=none"]
    - ["Pendulum, migration.mode=async", "Pendulum, migration.mode=none"]
    - ["binpacking, migration.mode=async", "binpacking, migration.mode=none"]
    - ["jobshop, migration.mode=async", "jobshop, migration.mode=none"]
    - ["inventory, migration.mode=async", "inventory, migration.mode=none"]
