# What Hyperopt may vary. A range is `choice: [...]`, `uniform: [low, high]` or `log: [low, high]`;
# `step` rounds to its multiples. Each range must hold the method's default, which is trial one.
augmenters:
  ctgan:
    batch_size: {log: [100, 500], step: 10}
    generator_lr: {log: [2.0e-5, 2.0e-3]}
    generator_decay: {log: [1.0e-7, 1.0e-4]}
    discriminator_lr: {log: [1.0e-4, 3.0e-3]}
    discriminator_decay: {log: [1.0e-7, 1.0e-2]}
    discriminator_steps: {log: [0.6, 4], step: 1}
    log_frequency: {choice: [true, false]}
  spcagan:
    generator_lr: {log: [1.0e-3, 1.0e-2]}
    discriminator_lr: {log: [5.0e-5, 1.0e-3]}
    spca_weight: {log: [10, 200]}
    statistics_weight: {log: [5, 100]}
  acgan: &gan
    batch_size: {log: [32, 128], step: 16}
    generator_lr: {log: [5.0e-5, 2.0e-3]}
    discriminator_lr: {log: [5.0e-5, 2.0e-3]}
  cgan: *gan
  cwgan-gp:
    <<: *gan
    discriminator_steps: {uniform: [1, 5], step: 1}
    penalty_weight: {log: [1, 30]}
  smote:
    neighbours: {log: [1, 15], step: 1}
  noise:
    strength: {log: [0.05, 0.5]}
  mixture:
    components: {log: [1, 15], step: 1}
    ridge: {log: [1.0e-4, 1.0e-1]}

detectors:
  mlp: &neural
    learning_rate: {log: [3.0e-4, 1.0e-2]}
    weight_decay: {log: [1.0e-3, 1.0]}
    width: {log: [32, 256], step: 16}
    dropout: {uniform: [0.0, 0.5]}
    balance: {uniform: [0.2, 1.0]}
  cnn: *neural
  ensemble: *neural
  bnn: &bayesian
    <<: *neural
    kl_weight: {log: [1.0e-3, 1.0]}
  hybrid: *bayesian
  aerl:
    <<: *neural
    width: {log: [40, 260], step: 20}
    gamma: {log: [1.0e-4, 0.1]}
    attacker_epsilon: {uniform: [0.3, 1.0]}
  trees:
    rounds: {log: [100, 800], step: 50}
    learning_rate: {log: [0.01, 0.2]}
    leaves: {log: [4, 63], step: 1}
    min_leaf_rows: {log: [3, 50], step: 1}
    feature_share: {uniform: [0.1, 1.0]}
    l2: {log: [0.1, 50]}
    balance: {uniform: [0.0, 1.0]}
  forest:
    feature_share: {uniform: [0.1, 1.0]}
    min_leaf_rows: {log: [1, 10], step: 1}
