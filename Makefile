# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-cluster lint benchmark

demo: .venv/.product
	$(BIN)/islands run tileworld-quick

test: .venv/.dev
	$(BIN)/pytest -q -n 2 -m "not slow"

# The tests that kill real processes, or compile for every kind of program and problem.
test-slow: .venv/.dev
	$(BIN)/pytest -q -n 2 -m slow

# Needs root, iproute2, openssh-server and rsync.
test-cluster: .venv/.dev
	VENV=$(CURDIR)/.venv tests/cluster_lab/run

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs a C compiler, and a machine that is doing nothing else.
benchmark: .venv/.dev
	$(BIN)/pip install -q -e '.[benchmark]'
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/.product
