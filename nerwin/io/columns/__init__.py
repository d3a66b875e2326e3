"""Column files: a token a line, with its tag and perhaps more, as in CoNLL or a spreadsheet."""

from nerwin.io.columns.labelled import ColumnFile, read_column_file, read_columns
from nerwin.io.columns.stream import ColumnBlock, stream_columns

__all__ = ["ColumnBlock", "ColumnFile", "read_column_file", "read_columns", "stream_columns"]
