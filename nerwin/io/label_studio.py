"""What the reader and the writers of Label Studio's tasks share."""

# The names in Label Studio's own template for named entities.
DEFAULT_FIELDS = {"from_name": "label", "to_name": "text", "data_key": "text"}
