PYTHON ?= python3
BIN := .venv/bin
FOLDERS := benchmarks core indexing learning memory models retrieval service

.PHONY: setup demo test test-long bench bench-stages lint types

setup: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/harkback demo

test: setup
	$(BIN)/pytest -q -p no:benchmark -n 2 --dist loadfile

test-long: setup
	$(BIN)/pytest -q -rP --long tests/reliability

# Add BASELINE=--out to save a new baseline.
BASELINE ?= --compare
bench: setup
	$(BIN)/harkback bench quality $(BASELINE) benchmarks/baselines/quality.json
	$(BIN)/harkback bench latency --records 5000 --asked 150 $(BASELINE) benchmarks/baselines/latency.json

bench-stages: setup
	$(BIN)/pytest -q --pyargs harkback.benchmarks.speed.stages --benchmark-columns=median,iqr --benchmark-sort=name

lint: setup types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONPATH=build/tree $(BIN)/lint-imports --no-cache --no-logo

# mypy needs the folders laid out as the package that they install as.
types:
	mkdir -p build/tree/harkback
	find build/tree/harkback -maxdepth 1 -type l -delete
	for path in api/*.py $(FOLDERS); do ln -s ../../../$$path build/tree/harkback/; done
	$(BIN)/mypy
