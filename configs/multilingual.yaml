# The most accurate for other languages. Needs the `hub` extra; the first run downloads the vectors.

extends: [_demo-corpus.yaml]

embeddings:
  - hub:google-bert/bert-base-multilingual-cased
  - hub:FacebookAI/xlm-roberta-base

model: {dimensions: 64}

loss:
  negatives: {count: 8}

training: {epochs: 14, networks: 3, patience: 4, feature_rate: 0.03}
