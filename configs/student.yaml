# What `nerwin distill` trains by default. With no embeddings named, it chooses them itself.

extends: [_demo-corpus.yaml]

model: {dimensions: 64}

loss:
  name: max_margin  # on the teacher's best labels; cross_entropy learns its distribution
  negatives: {count: 8}

regularizer: {name: l2, strength: 3e-6}

training: {epochs: 24, patience: 8, feature_rate: 0.03}
