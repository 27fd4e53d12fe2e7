PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: setup demo test lint fix

setup: .venv/.installed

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

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Sayso needs Python 3.11 or newer: set PYTHON.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing. The first time, llama-cpp-python is compiled, which takes 5 to 10 minutes on two cores."
	@(while sleep 30; do echo "Still installing: compiling llama-cpp-python takes minutes."; done) 2>/dev/null & \
		ticker=$$!; trap 'kill $$ticker' EXIT INT; $(INSTALL) --editable .
	@touch $@

# PyTorch goes first, so that no other package chooses its version.
.venv/.developing: .venv/.installed
	@echo "Installing the training and test tools."
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable '.[mcp,train,dev]'
	@touch $@
