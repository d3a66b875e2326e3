"""Tokens, spans, labels, documents and corpora."""
