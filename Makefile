# Each target makes what it needs. All that must be there is Python 3.15.
# `integration` also needs Java 25, Postgres and Chromium, and `bench` needs Java 25.
PYTHON ?= python3
VENV ?= .venv
# dbt does not start on 3.15.
PEERS_PYTHON ?= python3.13
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint format integration soak bench constraints clean

demo: $(VENV)/.core
	$(BIN)/flowspec demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto

# mypy checks the Spark and Databricks code against pyspark's own types.
lint: $(VENV)/.integration
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# The tests of a file share a Spark session or a server, so they stay in one process.
integration: $(VENV)/.integration
	$(BIN)/pytest integration_tests --numprocesses 2 --dist loadfile

soak: $(VENV)/.integration
	$(BIN)/pytest tests integration_tests -m slow

bench: $(VENV)/.integration .venv-peers/bin/dbt
	$(BIN)/python -m compileall -q src
	DBT=.venv-peers/bin/dbt $(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.features
	$(BIN)/python -m benchmarks.notebook
	$(BIN)/python -m benchmarks.spark_engine

.venv-peers/bin/dbt:
	$(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet dbt-core==1.11.17 dbt-duckdb==1.12.0 duckdb==2.0.1

# Pins today's versions.
constraints:
	rm -rf .venv-pins && $(PYTHON) -m venv .venv-pins
	.venv-pins/bin/python -m pip install --quiet --editable '.[integration]'
	.venv-pins/bin/python -m pip freeze --exclude-editable > constraints.txt
	rm -rf .venv-pins

clean:
	rm -rf $(VENV) .venv-peers build dist flowspec-demo

$(VENV)/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.core
	$(INSTALL) --editable '.[dev]'
	touch $@

$(VENV)/.integration: $(VENV)/.dev
	$(INSTALL) --editable '.[integration]'
	touch $@
