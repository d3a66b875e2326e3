"""Column files: one token a line, with its tag and perhaps more, as in CoNLL or a spreadsheet.

A file is read in four steps:

1. `grid` splits text into rows and cells.
2. `detect` finds the file's `layout` from a `sample` of its first rows and a `profile` of each column.
3. `parser` sorts the rows into tokens, comments and sentence breaks.
4. `reader` collects a whole corpus and reads its `tags`, or `stream` gives blocks of tokens to tag.
"""
