# `student` with the vectors of `english`, whatever the teacher.

extends: [_demo-corpus.yaml, student.yaml, _english-vectors.yaml]
