"""Tags a column of a Spark DataFrame. The executors need nerwin installed, but not the model file."""

import os

from nerwin.api import load
from nerwin.api.tagger import Tagger
from nerwin.errors import ConfigError, install_advice, suggest

try:
    import pandas as pd
    from pyspark.errors import AnalysisException
    from pyspark.sql import Column, DataFrame
    from pyspark.sql.functions import col, pandas_udf
except ImportError as error:
    raise ImportError(f"{error.name} is missing; {install_advice('spark')}") from error

ENTITIES = "array<struct<start: int, end: int, text: string, label: string, score: double>>"


def with_entities(
    frame: DataFrame,
    model: Tagger | str | os.PathLike[str],
    text_column: str = "text",
    output_column: str = "entities",
) -> DataFrame:
    """The frame, with what `Tagger.tag` gives for each row's text. A null text has null for its entities.

    `model` is a tagger, or the path of one on the driver. `text_column` may be a field, as in `doc.body`.
    """
    column = _text_column(frame, text_column)
    if output_column.lower() in map(str.lower, frame.columns):  # as Spark compares names
        raise ConfigError(f"the DataFrame has a column {output_column!r} already; name another output_column")
    if ".connect." in type(frame).__module__:
        raise ConfigError("Spark Connect cannot broadcast a model; use a classic Spark session")
    tagger = model if isinstance(model, Tagger) else load(model)
    # A Python worker unpickles a broadcast once and keeps it, so the tagger's caches stay warm too.
    broadcast = frame.sparkSession.sparkContext.broadcast(tagger)

    def entities(encoded: pd.Series) -> pd.Series:
        texts = [None if data is None else data.decode("utf-8", "replace") for data in encoded.tolist()]
        found = broadcast.value.tag_many(text for text in texts if text is not None)
        return pd.Series([None if text is None else next(found) for text in texts], dtype=object)

    # Spark's strings may hold invalid UTF-8, which Arrow refuses to turn into text. So they travel as bytes.
    udf = pandas_udf(entities, ENTITIES)
    return frame.withColumn(output_column, udf(column.cast("binary")))


def _text_column(frame: DataFrame, name: str) -> Column:
    """The column with exactly that name, else whatever Spark resolves the name to."""
    quoted = "`" + name.replace("`", "``") + "`"
    column = col(quoted if name in frame.columns else name)
    try:
        fields = frame.select(column).schema.fields
    except AnalysisException:
        fields = []
    if len(fields) != 1:
        raise ConfigError(f"the DataFrame has no single column {name!r}; {suggest(name, frame.columns)}")
    kind = fields[0].dataType.typeName()
    if kind not in ("string", "varchar", "char", "void"):
        raise ConfigError(f"the column {name!r} holds {kind}, not text; cast it to string")
    return column.cast("string")
