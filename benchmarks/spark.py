"""The rate of `with_entities` on a local Spark cluster, and from it the core-hours of a billion tokens.

The job reads Parquet and writes Parquet. Spark's start-up is left out, and each run has a fresh model
with cold caches.
"""

import argparse
import os
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import prose
from common import print_header, print_row
from pyspark.sql import SparkSession

import nerwin
from nerwin.integrations.spark import with_entities
from nerwin.tokenize.tokenizer import Tokenizer


def local_cluster(executors):
    os.environ |= dict.fromkeys(["SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"], "127.0.0.1")
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.master": f"local-cluster[{executors},1,1024]",
        "spark.cores.max": executors,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def seconds(work):
    start = perf_counter()
    work()
    return perf_counter() - start


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model")
    arguments.add_argument("--nltk-data", default=os.environ.get("NLTK_DATA", Path.home() / "nltk_data"))
    arguments.add_argument("--documents", type=int, help="use only so many")
    arguments.add_argument("--executors", type=int, default=2, help="of one core each")
    arguments.add_argument("--runs", type=int, default=3)
    options = arguments.parse_args()
    texts = prose.documents(options.nltk_data)[: options.documents]
    tokens = len(Tokenizer(nerwin.load(options.model).model.rules).tokenize(texts))

    def plain():
        return list(nerwin.load(options.model).tag_many(texts))

    times = {("`tag_many`", 1): median(seconds(plain) for _ in range(options.runs))}
    with TemporaryDirectory() as folder, local_cluster(options.executors) as spark:
        frame = spark.createDataFrame(list(enumerate(texts)), "id int, text string")
        frame.repartition(options.executors).write.parquet(f"{folder}/texts")

        def job():
            tagged = with_entities(spark.read.parquet(f"{folder}/texts"), options.model)
            tagged.write.parquet(f"{folder}/entities", mode="overwrite")

        job()  # starts the Python workers and warms the JVM
        times["Spark", options.executors] = median(seconds(job) for _ in range(options.runs))
    print(f"{len(texts):,} documents, {tokens:,} tokens")
    print_header("", "cores", "tokens a second", "core-hours for a billion tokens")
    for (name, cores), taken in times.items():
        print_row(name, cores, f"{tokens / taken:,.0f}", 1e9 / tokens * taken * cores / 3600)


if __name__ == "__main__":
    main()
