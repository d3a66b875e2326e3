# The most accurate student for English: `student` with the vectors of `english`.

extends: [_demo-corpus.yaml, student.yaml, _english-vectors.yaml]
