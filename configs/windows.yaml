# The textbook max-margin form: the true window has to outscore other windows.

extends: [_demo-corpus.yaml]

loss:
  name: max_margin
  margin: 1.0
  negatives: {source: windows, count: 4, sampler: hard}
