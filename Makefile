PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv-oldest

.PHONY: demo test test-oldest lint papers

demo: .venv/.installed
	$(BIN)/kgmotif demo

test: .venv/.installed-dev
	$(BIN)/pytest

test-oldest: $(OLDEST)/.installed
	NUMBA_CACHE_DIR=$(abspath $(OLDEST))/numba $(OLDEST)/bin/pytest

lint: .venv/.installed-neural
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

papers: .venv/.installed-neural
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python benchmarks/papers.py

# An older Python is refused first, or its .venv would stay in the way of the next attempt.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"kgmotif needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

# `make test` leaves PyTorch out for its size, and skips the tests of profile-net without it.
# Types are checked against one fixed PyTorch, which has no build for Python 3.15.
.venv/.installed-neural: .venv/.installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[neural]' 'torch==2.13.0; python_version < "3.15"'
	touch $@

# Each lower bound in pyproject.toml becomes the exact version.
$(OLDEST)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11) and \
		"The oldest versions need Python 3.11, as in: make test-oldest PYTHON=python3.11")'
	$(PYTHON) -m venv $(OLDEST)
	grep -oE '"[a-z][^"]*>=[0-9.]+"' pyproject.toml | sed 's/"//g; s/>=/==/' >$(OLDEST)/bounds.txt
	$(OLDEST)/bin/python -m pip install --quiet --requirement $(OLDEST)/bounds.txt --editable '.[dev]'
	touch $@
