"""Splits raw text into sentences and tokens, by rules that are learned from a corpus.

`tokenizer` is the entry point. It splits words with `words`, sums the tokens up in an `outline`, and finds
sentence ends in that with `lines` and `sentences`. `rules` holds the settings, which `learning` infers.
"""
