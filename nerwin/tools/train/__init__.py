"""From a config and its files to a trained model."""
