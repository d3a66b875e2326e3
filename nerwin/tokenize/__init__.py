"""Splits raw text into sentences and tokens, by rules that are learned from a corpus."""
