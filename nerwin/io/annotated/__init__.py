"""Reads span-annotated text: the exports of Label Studio, doccano and Prodigy, and nerwin's own JSONL.

`reader` runs the steps: a file becomes `records`, one module for each tool turns them into `examples`,
`offsets` converts their spans to code points, and `alignment` fits tokens to the spans.
"""

# The names in Label Studio's own template for named entities. Writers use them without loading a reader.
DEFAULT_FIELDS = {"from_name": "label", "to_name": "text", "data_key": "text"}
