# The small corpus in data/, which every preset trains on until it is given another.
# A config that extends a preset does not inherit it.

data:  # paths are relative to this file
  train: ../data/train.conll
  dev: ../data/dev.conll
  test: ../data/test.conll
