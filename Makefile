PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Without cached bytecode, each start of torch and transformers takes three times as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: distill test lint benchmark install

distill: install
	$(BIN)/game24 distill

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python -m benchmarks

install: $(INSTALLED)

# The task YAML is copied into lm-eval's folder on install, so a change to it installs again.
$(INSTALLED): pyproject.toml $(wildcard lm_eval_tasks/yaml/*)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --reinstall-package game24-distill -e '.[dev]'
	touch $@
