"""Reads span-annotated text: the exports of Label Studio, doccano and Prodigy, and nerwin's own JSONL."""
