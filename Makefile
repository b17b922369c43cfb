PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test wheel bench messages pictures

run: .venv/installed
	@$(BIN)/nextword $(ARGS)

test: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -q -n 3 --dist worksteal $(ARGS)

# Installs the built wheel, and then a git URL, outside the checkout, and uses each.
wheel: .venv/dev-installed
	$(BIN)/pytest -q tests/installed/check_install.py

# ARGS names the benchmarks to run, as docs/benchmarks.md has them.
bench: .venv/dev-installed
	@$(BIN)/python -m compileall -q engine tui
	NEXTWORD_LANGUAGE=en $(BIN)/python -m tests.benchmarks $(ARGS)

# Brings each language's .po file up to date with the source, and compiles it.
messages: .venv/dev-installed
	$(BIN)/python -m tests.support.catalogue

# Records the app for the README and the guide.
pictures: .venv/dev-installed
	NEXTWORD_LANGUAGE=en $(BIN)/python -m docs.record

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' \
		|| { echo "nextword needs Python 3.11 to 3.14: try make PYTHON=python3.12"; exit 1; }
	@echo "Installing into .venv. The first time takes a few minutes, mostly for torch."
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@$(BIN)/python -m compileall -q engine tui
	@touch $@

.venv/dev-installed: .venv/installed
	$(PIP) --editable '.[dev,transformers]'
	$(PIP) kenlm || echo "KenLM's scorer needs a C++ compiler; the tests against it will be skipped."
	@touch $@
