PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test test-real lint docs

run: .venv/.installed
	$(BIN)/forwarder serve

demo: .venv/.installed
	$(BIN)/forwarder demo

test: .venv/.installed-dev
	$(BIN)/python -m compileall -q forwarder
	$(BIN)/pytest -q -n 4 --dist worksteal

test-real: .venv/.installed-dev
	tests/real/install.sh
	$(BIN)/pytest -q -m real

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/.installed
	$(BIN)/python -m contrib.tables

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.installed
