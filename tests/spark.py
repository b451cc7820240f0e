"""A Spark session on this machine alone."""

import os
import shutil
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def spark_session(master, folder, settings):
    required = os.environ.get("GAINTREE_TEST_SPARK")
    if not (required or (shutil.which("java") and pytest.importorskip("pyspark"))):
        pytest.skip("Spark needs Java")
    from pyspark.sql import SparkSession

    settings = settings | {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master(master).config(map=settings).getOrCreate() as session:
            yield session
