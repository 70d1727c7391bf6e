PYTHON ?= python3
BIN := .venv/bin
FOLDERS := benchmarks core indexing learning memory models retrieval service

.PHONY: setup demo docs test test-hosts test-long bench bench-stages lint types

setup: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/harkback demo

docs: setup
	$(BIN)/python tests/support/reference.py

test: setup
	$(BIN)/pytest -q -p no:benchmark -n 2 --dist loadfile

# The hosts' own programs, one at a time. Some need Node.js 22; where that is missing, micromamba fetches one.
MORE_HOSTS := build/more-hosts
test-hosts: setup
	$(BIN)/python -m pip install --quiet "deepseek-harness-sdk==0.2.1rc2"
	node -e 'process.exit(+(parseInt(process.versions.node) < 22))' || test -x $(MORE_HOSTS)/node/bin/node \
		|| micromamba create --yes --quiet --prefix $(CURDIR)/$(MORE_HOSTS)/node --channel conda-forge "nodejs>=22.19"
	export PATH="$(CURDIR)/$(MORE_HOSTS)/node/bin:$$PATH" && install="npm install --silent --no-save --ignore-scripts" \
		&& $$install --prefix build/hosts @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 \
		&& $$install --prefix $(MORE_HOSTS) @qwen-code/qwen-code@0.24.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 \
			@earendil-works/pi-coding-agent@1.11.0 @github/copilot@1.0.102
	$(BIN)/pytest -q -rs -p no:benchmark tests/more_hosts

test-long: setup
	$(BIN)/pytest -q -rP --long tests/reliability

# Add BASELINE=--out to save a new baseline.
BASELINE ?= --compare
LATENCY = $(BIN)/harkback bench latency --records 5000 --asked 150 $(BASELINE) benchmarks/baselines/latency.json
bench: setup
	$(BIN)/harkback bench quality $(BASELINE) benchmarks/baselines/quality.json
	$(LATENCY) || $(LATENCY)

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
