# The default: any language, and nothing is downloaded.

extends: [_demo-corpus.yaml]

model:
  window: 5
  hidden: 128
  activation: relu  # or tanh, sigmoid

loss:
  name: max_margin  # or ranking_log, hinge, log, cross_entropy, binary_hinge, logistic
  margin: 1.0
  negatives: {source: [labels, sequences], count: 4, sampler: hard}

regularizer: l2  # or l1, elastic_net, none

training:
  seed: 0
