"""From a corpus to its likeliest wrong labels."""
