# The most accurate student for English: `student` with the vectors of `english`.

extends: [student.yaml, _english-vectors.yaml]
