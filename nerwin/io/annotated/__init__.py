"""The steps that every format shares, once a reader in `io.formats` has given its `examples`.

`reader` runs them. For texts with spans, `offsets` converts the spans to code points and checks them, and
`alignment` fits tokens to the spans. Tokens with tags go to `io.tagged`.
"""

# The names in Label Studio's own template for named entities. Writers use them without loading a reader.
DEFAULT_FIELDS = {"from_name": "label", "to_name": "text", "data_key": "text"}
