# The quickest to train: a smaller network and fewer epochs.

extends: [_demo-corpus.yaml]

model: {hidden: 64, dimensions: 32}

training: {epochs: 3, networks: 1, learning_rate: 0.005, feature_rate: 0.1, dropout: 0.15}
