PYTHON ?= python3
# The number of processes that share the tests.
JOBS ?= 2
BIN := .venv/bin
OLDEST := .venv-oldest
LOCK := constraints.txt
INSTALL ?= $(BIN)/python -m pip install --quiet
# Each process starts on its own run of test files, and so compiles kernels that the others do not.
PARALLEL := --numprocesses $(JOBS) --dist worksteal

.PHONY: demo test quick test-oldest lint docs hooks lock papers

demo: .venv/.installed
	$(BIN)/kgmotif demo

test: .venv/.installed-dev
	$(BIN)/pytest $(PARALLEL)

quick: .venv/.installed-dev
	$(BIN)/pytest $(PARALLEL) -m 'not slow'

test-oldest: $(OLDEST)/.installed
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/numba $(OLDEST)/bin/pytest $(PARALLEL)

lint: .venv/.installed-neural
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --keep-going --fresh-env --conf-dir docs . build/docs

hooks: .venv/.installed-dev
	$(BIN)/pre-commit install

# Pins what pyproject.toml newly asks for. With UPGRADE=--upgrade, moves every pin to the newest.
lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --extra dev --extra docs --extra bench \
		--python-version 3.11 --no-annotate --custom-compile-command 'make lock' \
		--output-file $(LOCK) $(UPGRADE)

papers: .venv/.installed-neural
	$(INSTALL) --constraint $(LOCK) --editable '.[bench]'
	$(BIN)/python benchmarks/papers.py

# An older Python is refused first, or its .venv would stay in the way of the next attempt.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"kgmotif needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint $(LOCK) uv

.venv/.installed: pyproject.toml $(LOCK) | $(BIN)/python
	$(INSTALL) --constraint $(LOCK) --editable .
	touch $@

.venv/.installed-dev: pyproject.toml $(LOCK) | $(BIN)/python
	$(INSTALL) --constraint $(LOCK) --editable '.[dev]'
	touch $@ .venv/.installed

.venv/.installed-docs: pyproject.toml $(LOCK) | $(BIN)/python
	$(INSTALL) --constraint $(LOCK) --editable '.[docs]'
	touch $@ .venv/.installed

# `make test` leaves PyTorch out for its size, and skips the tests of profile-net without it.
# Types are checked against one fixed PyTorch, which has no build for Python 3.15. It is pinned
# here and not in the lock file, because what it needs differs between its builds.
.venv/.installed-neural: .venv/.installed-dev
	$(INSTALL) --constraint $(LOCK) --editable '.[neural]' 'torch==2.13.0; python_version < "3.15"'
	touch $@

# Each lower bound in pyproject.toml becomes the exact version.
$(OLDEST)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11) and \
		"The oldest versions need Python 3.11, as in: make test-oldest PYTHON=python3.11")'
	$(PYTHON) -m venv $(OLDEST)
	grep -oE '"[a-z][^"]*>=[0-9.]+"' pyproject.toml | sed 's/"//g; s/>=/==/' >$(OLDEST)/bounds.txt
	$(OLDEST)/bin/python -m pip install --quiet --requirement $(OLDEST)/bounds.txt --editable '.[dev]'
	touch $@
