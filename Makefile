PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint papers

demo: .venv/.installed
	$(BIN)/kgmotif demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-neural
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

papers: .venv/.installed-neural
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python benchmarks/papers.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

# `make test` leaves PyTorch out for its size, and skips the tests of profile-net without it.
.venv/.installed-neural: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet torch==2.13.0
	touch $@
