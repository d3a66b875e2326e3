# What `nerwin distill` trains by default. With no embeddings named, it adds the teacher's own word vectors.

extends: [_demo-corpus.yaml]

model: {dimensions: 64}

loss: cross_entropy  # on the teacher's distribution; any other loss learns its best labels

regularizer: {name: l2, strength: 3e-6}

training: {epochs: 24, patience: 8, feature_rate: 0.03}
