"""Reads pretrained vectors from vector files, Hugging Face models and spaCy pipelines, and reduces them."""
