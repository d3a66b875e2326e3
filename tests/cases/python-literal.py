TRAIN_DATA = [
    ("Mira Holt moved to Tartu.", {"entities": [(0, 9, "PER"), (19, 24, "LOC")]}),
    ("Nothing happened today.", {"entities": []}),
    ("Brightwell Mills hired Owen Pike.", {"entities": [(0, 16, "ORG"), (23, 32, "PER")]}),
]
