"""The engines by name, and what each can do."""

__lazy_modules__ = ["flowspec.dialects.warehouse"]

from collections.abc import Iterator
from contextlib import closing, contextmanager

from flowspec.api.settings import Settings
from flowspec.databricks.abilities import LAKEFLOW_FEATURES
from flowspec.dialects.warehouse import dialect_named
from flowspec.engines.abilities import EMBEDDED, SPARK, WAREHOUSE
from flowspec.engines.spark.tables_place import check_tables_place
from flowspec.plan.features import Abilities
from flowspec.runner.engine import Engine
from flowspec.spec.places import store_errors
from flowspec.spec.problems import FlowspecError, suggest

ABILITIES = (
    EMBEDDED,
    SPARK,
    WAREHOUSE,
    Abilities("Lakeflow", "on Databricks", LAKEFLOW_FEATURES, lambda read: iter(())),
)
"""All that can run a dataset, the nearest first."""


def _embedded(settings: Settings) -> Engine:
    from flowspec.engines.embedded.engine import EmbeddedEngine

    if settings.tables == "catalog":
        raise FlowspecError("Only Spark has a catalog. Add --engine spark, or set --tables to lake.")
    return EmbeddedEngine(
        settings.places, timezone=settings.timezone, memory_limit=settings.memory_limit, workers=settings.workers
    )


def _spark(settings: Settings) -> Engine:
    try:
        from flowspec.engines.spark.in_catalog import SparkInCatalog
        from flowspec.engines.spark.in_lake import SparkInLake
        from flowspec.engines.spark.launch import Launch
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise FlowspecError(f"The spark engine needs {package}. Install it: pip install 'flowspec[spark]'") from None

    in_catalog = settings.tables == "catalog"
    launch = Launch(settings.spark, settings.master, settings.spark_conf, settings.memory_limit, in_catalog)
    if in_catalog:
        return SparkInCatalog(settings.places, launch, timezone=settings.timezone, workers=settings.workers)
    return SparkInLake(settings.places, launch, timezone=settings.timezone, workers=settings.workers)


def _warehouse(settings: Settings) -> Engine:
    from flowspec.engines.warehouse.engine import WarehouseEngine

    if not settings.warehouse:
        raise FlowspecError("Say where the warehouse is: --warehouse URL")
    dialect = dialect_named(settings.sql_dialect) if settings.sql_dialect else None
    return WarehouseEngine(settings.places, settings.warehouse, dialect, timezone=settings.timezone)


_ENGINES = {EMBEDDED.name: _embedded, SPARK.name: _spark, WAREHOUSE.name: _warehouse}


@contextmanager
def open_engine(settings: Settings) -> Iterator[Engine]:
    if settings.engine not in _ENGINES:
        raise FlowspecError(f'There is no engine "{settings.engine}". {suggest(settings.engine, _ENGINES)}')
    with store_errors():
        check_tables_place(settings.lake, in_catalog=settings.tables == "catalog")
        with closing(_ENGINES[settings.engine](settings)) as engine:
            yield engine
