PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
CHECK_VERSION := 'import sys; sys.version_info >= (3, 11) or sys.exit( \
	"Python 3.11 or later is needed, and %s is %s. Name another: make PYTHON=python3.11" \
	% (sys.executable, sys.version.split()[0]))'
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

# A .venv is kept only if its Python will do, and made only by one that will.
# The task YAML and the .pth file are copied on install, so a change to them installs again.
$(INSTALLED): pyproject.toml $(wildcard lm_eval_tasks/yaml/* trl_recipes/*.pth)
	@$(BIN)/python -c $(CHECK_VERSION) 2>/dev/null || \
		{ $(PYTHON) -c $(CHECK_VERSION) && $(PYTHON) -m venv --clear .venv; }
	@test -x $(BIN)/pip || $(BIN)/python -m ensurepip --default-pip
	$(BIN)/pip install --quiet torch==2.13.0 uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --reinstall-package game24-distill -e '.[dev]'
	touch $@
