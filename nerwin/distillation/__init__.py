"""Trains a model on text that a transformer has labelled."""
