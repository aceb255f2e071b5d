PYTHON ?= $(firstword $(shell command -v python$$(cat .python-version)) python3)
BIN := .venv/bin

.PHONY: demo test lint test-python test-r test-r-conda setup bench exports

# Needs neither R nor root.
demo: .venv/installed
	$(BIN)/pysepsis example demo/plasma --force
	$(BIN)/pysepsis discover demo/plasma --case sepsis --out demo/results --force

test: lint test-python test-r

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-python: setup
	$(BIN)/pytest -q -n auto --dist loadfile

test-r: setup
	scripts/check-r.sh $(BIN)/python

# The R package's tests again, on conda-forge's current R and reticulate.
test-r-conda: .venv/installed
	micromamba create -q -y -p $(CURDIR)/build/conda -c conda-forge r-base r-reticulate r-jsonlite r-proc r-testthat
	micromamba run -p $(CURDIR)/build/conda scripts/check-r.sh $(BIN)/python --tests-only

setup: .venv/installed-dev
	scripts/setup-r.sh $(BIN)/python

bench: setup
	$(BIN)/pip install -q -e '.[bench]'
	scripts/setup-r.sh $(BIN)/python benchmarks/r-packages.txt
	$(BIN)/python benchmarks/run.py --write

# The R package's exports and help pages, and the API reference, from the Python source.
exports: .venv/installed
	$(BIN)/python scripts/build_r_exports.py
	$(BIN)/python scripts/build_api.py

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
