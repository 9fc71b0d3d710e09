# `molehunt experiment spcagan-bnn`. Change any key with --plan FILE or --with KEY=VALUE.
seeds: [0, 1, 2] # Each deals the users into new folds, and seeds every method.
features: [default, paper] # Robustness and the drawings use the first. `all` is every column of the arrays.
thin: false # First make benign web and mail volume noisy, as `evaluate --thin` does.
folds: 5
prevalence: 0.00292 # Benign days are weighted until attacks are this share. It is CERT r4.2's.

# By name, or your own as module:Class.
augmenters: [none, oversample, noise, smote, mixture, cgan, cwgan-gp, acgan, ctgan, spcagan]
detectors: [mlp, cnn, ensemble, bnn, hybrid, trees]
synthetic_rows: 500 # Of each scenario.
synthetic_share: 0.3 # Of a scenario's weight in training.
components: 3 # The k at which SPCA is measured. SPCAGAN trains at params.spcagan.components.

robustness:
  augmenters: [spcagan] # Every detector trained with these is attacked.
  strengths: [0.1, 0.5] # The most that a feature may move, in standard deviations.
  surrogate: mlp # The attacker's own network.
  training_strength: 0.25 # Of the FGSM rows in adversarial training. 0 leaves that out.

# Each of these three is by method.
params:
  spcagan: {spca_weight: 120.0, statistics_weight: 40.0}
  mlp: &network {steps: 800, batch_size: 256} # Fewer, larger steps than in `train`: the grid has 1,500 networks.
  cnn: *network
  ensemble: *network
  bnn: *network
  hybrid: *network
trials: {} # Hyperopt's, in every fold: {hybrid: 20}. One is the default.
spaces: {} # Ranges to search, in place of those in conf/search.yaml.

# The paper's tables III to VI, for CERT r4.2.
published:
  detection:
    none + hybrid: {P: 0.4702, R: 0.4448, F: 0.4567, kappa: 0.8175, MCC: 0.8230}
    smote + hybrid: {P: 0.5270, R: 0.7780, F: 0.5240, kappa: 0.2330, MCC: 0.3600}
    spcagan + hybrid: {P: 0.8956, R: 0.6953, F: 0.7385, kappa: 0.8498, MCC: 0.8509}
    cwgan-gp + ensemble, its best F: {P: 0.8333, R: 0.7500, F: 0.7857, kappa: 0.5714, MCC: 0.5773}
  grid:
    none: {mlp: 0.2830, cnn: 0.2830, ensemble: 0.3313, bnn: 0.3618, hybrid: 0.4567}
    smote: {mlp: 0.6480, cnn: 0.4310, bnn: 0.4920, hybrid: 0.5240}
    acgan: {mlp: 0.6777, cnn: 0.6489, ensemble: 0.6417, bnn: 0.4541, hybrid: 0.6491}
    spcagan: {mlp: 0.7467, cnn: 0.7293, ensemble: 0.6841, bnn: 0.6277, hybrid: 0.7385}
  robustness: # F, with spcagan, at a strength that the paper does not state
    fgsm: {mlp: 0.3187, cnn: 0.4313, ensemble: 0.4541, hybrid: 0.6670}
    deepfool: {mlp: 0.2743, cnn: 0.5249, ensemble: 0.5287, hybrid: 0.6330}
  fidelity:
    oversample: {spca: 0.985, similarity: 0.281, silhouette: 0.315}
    noise: {spca: 1.873, similarity: 0.461, silhouette: 0.433}
    smote: {spca: 1.364, similarity: 0.459, silhouette: 0.399}
    mixture: {spca: 1.726, similarity: 0.483, silhouette: 0.582}
    cgan: {spca: 2.235, similarity: 0.796, silhouette: 0.539}
    cwgan-gp: {spca: 2.421, similarity: 0.905, silhouette: 0.624}
    acgan: {spca: 2.438, similarity: 0.891, silhouette: 0.588}
    spcagan: {spca: 2.973, similarity: 0.978, silhouette: 0.642}

quick:
  seeds: [0]
  features: [default]
  folds: 2
  augmenters: [none, smote, spcagan]
  detectors: [hybrid, trees]
  robustness: {strengths: [0.1]}
  params:
    spcagan: {steps: 100}
    mlp: {steps: 200}
    hybrid: {steps: 200}
