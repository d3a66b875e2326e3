"""Splits raw text into sentences and tokens, by rules that are learned from a corpus.

`tokenizer` is the entry point. It looks tokens up in `chunks`, which splits new text with `words`. It sums
the tokens up in an `outline`, and finds sentence ends in that with `lines` and `sentences`. `rules` holds the
settings, which `learning` infers.
"""
