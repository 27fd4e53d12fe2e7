PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: setup demo test lint fix

# It always looks for a GPU again. BACKEND=cpu, cuda or metal overrides what it finds.
setup:
	@$(MAKE) --no-print-directory --always-make .venv/.installed

demo: .venv/.installed
	$(BIN)/sayso demo

# Two test processes share the cores, so their threads must not spin while they wait.
test: lint
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

fix: .venv/.developing
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

.venv/.installed: pyproject.toml constraints.txt deploy/install.py deploy/llama.cmake
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Sayso needs Python 3.11 or newer: set PYTHON.")'
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python deploy/install.py
	@touch $@

# PyTorch goes first, so that no other package chooses its version.
.venv/.developing: .venv/.installed
	@echo "Installing the training and test tools."
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable '.[eval,mcp,train,dev]'
	@touch $@
