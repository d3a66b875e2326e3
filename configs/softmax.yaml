# The linear window classifier: no hidden layer, and cross-entropy.

extends: [_demo-corpus.yaml]

model:
  hidden: 0

loss: cross_entropy
