# Sweep: the GNP paper's Tables III and IV, and what each of our changes adds.
seeds: 10
conditions:
  tileworld: {extends: tileworld}
  demo: {extends: tileworld-quick, rules.matching: false}

  # The tuning of `tileworld`, on as many steps, owing nothing to the islands: these evolve for almost none.
  no-pool: &tuning
    extends: tileworld
    stop.agent_steps: 64e6
    rules.matching: false
    rules.tuning.share: 0.9375
    rules.tuning.source: none
  random-antecedents: {<<: *tuning, rules.tuning.source: random}

  # What selection and migration add to growing graphs, at equal agent-steps.
  one-island: &growing {representation: growing-gnp, stop.agent_steps: 1e8, rules.enabled: false, islands.count: 1}
  best-of-eight: {<<: *growing, islands.population: 8}
  all-of-eight: {<<: *growing, islands.population: 8, growth.learners: 8}
  isolated: {<<: *growing, islands.count: 2, migration.mode: none}
  migrating: {<<: *growing, islands.count: 2}

  paper: {extends: tileworld-paper}
  paper-epsilon-0.2: {extends: tileworld-paper, gnp.epsilon: 0.2}

  # The paper's kinds of pruning, as more individuals give rules. Small graphs that do not learn give them.
  1-island: &pruning
    generations: 40
    objectives: [shaped]
    islands.count: 1
    islands.population: 32
    training: {episodes: 4, shared: true, candidates: 4}
    selection: {tournament: 4, elites: 3}
    migration.interval: 40
    gnp: {judgment_nodes: 16, processing_nodes: 8, mutation_rate: 0.04, alpha: 0}
    rules.c: [0.01]
    rules.best: 2
    rules.worst: 2
  4-islands: {<<: *pruning, islands.count: 4}
  16-islands: {<<: *pruning, islands.count: 16}
  4-islands-8-givers: {<<: *pruning, islands.count: 4, rules.best: 8, rules.worst: 8}
compare:
  paper:
    - [paper/rules, paper/champion]
    - [paper/rules-pruned, paper/rules]
    - [paper/rules-pruned, paper/rules-ranked]
    - [paper/champion, paper-epsilon-0.2/champion]
    - [paper-epsilon-0.2/rules, paper-epsilon-0.2/champion]
    - [paper-epsilon-0.2/rules-pruned, paper-epsilon-0.2/rules]
  ours:
    - [tileworld/champion, paper/champion]
    - [tileworld/rules-tuned, paper/champion]
  islands:
    - [best-of-eight/champion, one-island/champion]
    - [best-of-eight/champion, all-of-eight/champion]
    - [migrating/champion, one-island/champion]
    - [migrating/champion, isolated/champion]
  rules:
    - [tileworld/rules-tuned, no-pool/rules-tuned]
    - [tileworld/rules-tuned, random-antecedents/rules-tuned]
