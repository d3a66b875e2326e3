"""The rows of `csv`, with tabs between their cells."""

from nerwin.io.writers import csv


class Writer(csv.Writer):
    delimiter = "\t"
