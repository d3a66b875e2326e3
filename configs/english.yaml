# The most accurate for English. Needs the `hub` extra; the first run downloads the vectors.

extends: [_demo-corpus.yaml, multilingual.yaml, _english-vectors.yaml]
