# The pretrained vectors of `english` and `student-english`.

embeddings:
  - hub:google-bert/bert-base-cased
  - hub:sentence-transformers/all-MiniLM-L6-v2
  - hub:google-bert/bert-base-multilingual-cased  # knows many more names
