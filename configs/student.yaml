# What `nerwin distill` trains by default. With no embeddings named, it adds the teacher's own word vectors.

data:  # paths are relative to this file
  train: ../data/train.conll
  dev: ../data/dev.conll
  test: ../data/test.conll

model: {dimensions: 64}

loss:
  negatives: {count: 8}

regularizer: {name: l2, strength: 5e-5}

training: {epochs: 14, patience: 4, learning_rate: 0.002, feature_rate: 0.03}
