"""Every reader and writer, and the tag schemes."""
