"""On a real Spark with two executor processes, all on this machine."""

import os
import sys
from pathlib import Path

import pytest
from conftest import ROOT

import nerwin
from nerwin.errors import ConfigError

pytest.importorskip("pyspark")
from pyspark.sql import SparkSession

from nerwin.integrations.spark import with_entities

# A tagger that writes down which process unpickles it, and which tags each batch.
SPY = """
import os, pathlib, nerwin

def note(event):
    with open(pathlib.Path(__file__).with_name(event), "a") as file:
        print(os.environ["SPARK_LOCAL_DIRS"], os.getpid(), file=file)

def arrive(model):
    note("loads")
    return Spy(model)

class Spy(nerwin.Tagger):
    def __reduce__(self):
        return arrive, (self.model,)

    def tag_many(self, texts):
        note("batches")
        return super().tag_many(texts)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    (folder / "spy.py").write_text(SPY)
    return folder


@pytest.fixture(scope="module")
def spark(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
            "spark.cores.max": "2",
            "spark.executorEnv.PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)]),
            "spark.sql.execution.arrow.maxRecordsPerBatch": "3",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
        }
        session = SparkSession.builder.config(map=settings).getOrCreate()
        yield session
        session.stop()


def test_two_executors_give_the_plain_result_and_load_the_model_once_each(spark, folder, model_path):
    from spy import Spy

    tagger, sample = nerwin.load(model_path), Path(ROOT, "data/sample.txt").read_text("utf-8")
    texts = [None] * 4 + ["", " ", "😀 Ada flew to Paris.", None, sample * 300, *sample.splitlines() * 5]
    rows = spark.sparkContext.parallelize(list(enumerate(texts)), 6)
    frame = with_entities(spark.createDataFrame(rows, "id int, `a.b` string"), Spy(tagger.model), "a.b")
    assert frame.columns == ["id", "a.b", "entities"]
    found = [row.entities and list(map(tuple, row.entities)) for row in sorted(frame.collect())]
    assert found == [None if text is None else tagger.tag(text) for text in texts]
    assert found[4] == [] and found[6][0][:3] == (2, 5, "Ada")

    loads, batches = ((folder / name).read_text().splitlines() for name in ("loads", "batches"))
    assert sorted(loads) == sorted(set(batches)) and len(batches) > 3 * len(loads)
    assert len(loads) == len({load.rpartition(" ")[0] for load in loads}) == 2


def test_a_path_serves_as_the_model(spark, model_path):
    frame = with_entities(spark.sql("select 'Ada flew to Paris.' as text"), model_path, output_column="names")
    expected = nerwin.load(model_path).tag("Ada flew to Paris.")
    assert [entity.asDict() for entity in frame.first().names] == [entity._asdict() for entity in expected]


def test_invalid_utf8_costs_no_row_and_shifts_no_offset(spark, model_path):
    text = b"Caf\xe9 \xf0\x9f \xff\xfe. She flew to Paris."
    frame = spark.sql(f"select cast(unhex('{text.hex()}') as string) as text")
    tagged = with_entities(frame, model_path).selectExpr("make_valid_utf8(text) as valid", "inline(entities)")
    found = tagged.selectExpr("text", "substring(valid, start + 1, `end` - start)").collect()
    assert tuple(found[-1]) == ("Paris", "Paris")


def test_a_field_of_a_struct_serves_as_the_text(spark, model_path):
    frame = spark.sql("select named_struct('body', 'She flew to Paris.', 'n', 1) as doc")
    assert with_entities(frame, model_path, "doc.body").first().entities[0].text == "Paris"
    for name, message in [("doc.n", "holds integer"), ("doc.bod", "no single"), ("doc.*", "no single")]:
        with pytest.raises(ConfigError, match=message):
            with_entities(frame, model_path, name)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("'a' as texts", "did you mean 'texts'"),
        ("1 as text", "holds integer"),
        ("'a' as text, 1 as Entities", "another output_column"),
    ],
)
def test_a_wrong_column_is_refused_before_any_job(spark, model_path, columns, message):
    with pytest.raises(ConfigError, match=message):
        with_entities(spark.sql(f"select {columns}"), model_path)
