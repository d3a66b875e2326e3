# The most accurate for other languages. Needs the `hub` extra; the first run downloads the vectors.

extends: [_demo-corpus.yaml]

embeddings:
  - hub:google-bert/bert-base-multilingual-cased
  - hub:FacebookAI/xlm-roberta-base

model: {dimensions: 64}

loss:
  negatives: {count: 8}

regularizer: {name: l2, strength: 5e-5}

training: {epochs: 14, patience: 4, learning_rate: 0.002, feature_rate: 0.03}
