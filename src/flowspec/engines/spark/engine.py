"""The Spark engine, apart from where its tables are."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

from pyspark.sql import SparkSession

from flowspec.engines.abilities import SPARK
from flowspec.engines.lake.staging import Store
from flowspec.engines.spark.clients import cloned, let_go
from flowspec.engines.spark.errors import SPARK_ERRORS, spark_errors
from flowspec.engines.spark.launch import Launch
from flowspec.engines.spark.session import RETIRED_SETTINGS, SETTINGS, Views
from flowspec.engines.spark.workspace import SparkWorkspace
from flowspec.runner.engine import FlowFailed
from flowspec.spec.problems import FlowspecError

WORKERS = 4
"""A batch spends much of its time in planning, so several at once keep even a few cores busy."""


class SparkEngine:
    abilities = SPARK

    def __init__(self, launch: Launch, *, timezone: str, workers: int | None = None) -> None:
        launch.check()
        self.workers = workers or WORKERS
        self._launch = launch
        self._timezone = timezone
        self._spark: SparkSession | None = None
        self._original: SparkSession | None = None
        self._refusal: str | None = None
        self._lock = threading.Lock()

    @contextmanager
    def session(self) -> Iterator[SparkSession]:
        """Started late, so that a run with nothing new waits for no JVM."""
        with spark_errors():
            with self._lock:
                if self._refusal:
                    raise FlowFailed(self._refusal)
                try:
                    self._spark = spark = self._spark or self._private_session()
                except FlowspecError as error:
                    self._refusal = str(error)
                    raise
            yield spark

    def _private_session(self) -> SparkSession:
        self._original = original = self._launch.open()
        # The others are the JVM's own, and were given when it started.
        own = {name: value for name, value in self._launch.conf.items() if original.conf.isModifiable(name)}
        retired = {name: value for name, value in RETIRED_SETTINGS.items() if name in original.conf.getAll | own}
        return cloned(original, own | SETTINGS | retired | {"spark.sql.session.timeZone": self._timezone})

    @contextmanager
    def workspace(self) -> Iterator[SparkWorkspace]:
        with self.session() as spark:
            views = Views(spark)
            try:
                yield SparkWorkspace(views, cast(Store, self))
            finally:
                views.close()

    def interrupt(self) -> None:
        self._refusal = "The run was interrupted."
        if self._spark:
            with suppress(*SPARK_ERRORS, ConnectionError):
                self._spark.interruptAll()

    def close(self) -> None:
        opened = [self._spark] if self._launch.session else [self._spark, self._original]
        for session in filter(None, opened):
            with suppress(*SPARK_ERRORS):
                let_go(session)
