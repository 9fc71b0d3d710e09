# What Hyperopt may vary. A range is `choice: [...]`, `uniform: [low, high]` or `log: [low, high]`;
# `step` rounds to its multiples. Each range must hold the method's default, which is trial one.
augmenters:
  ctgan:
    batch_size: {log: [50, 500], step: 10}
    generator_lr: {log: [1.0e-5, 3.0e-3]}
    generator_decay: {log: [1.0e-7, 1.0e-4]}
    discriminator_lr: {log: [1.0e-4, 3.0e-3]}
    discriminator_decay: {log: [1.0e-7, 1.0e-2]}
    discriminator_steps: {log: [0.6, 4], step: 1}
    log_frequency: {choice: [true, false]}
  smote:
    neighbours: {log: [1, 15], step: 1}
  noise:
    strength: {log: [0.05, 0.5]}
  mixture:
    components: {log: [1, 15], step: 1}
    ridge: {log: [1.0e-4, 1.0e-1]}
detectors: {}
