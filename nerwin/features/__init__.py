"""What the network is told about a word: its spelling, gazetteer matches and subword vectors."""
