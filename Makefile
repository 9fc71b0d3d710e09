PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint docs bench bench-quick install

demo: install
	$(BIN)/molehunt demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

test-slow: install
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks

bench-quick: install
	$(BIN)/python -m benchmarks --quick

docs: install
	$(BIN)/python docs/generate.py

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || \
		{ echo "molehunt needs Python 3.11 or later: install it, or name it with make PYTHON=python3.11."; exit 1; }
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>/dev/null || \
		{ echo "Spark needs Java 17 or 21: install it (apt install default-jre-headless, or brew install openjdk@17)."; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[ctgan,dev]'
	touch $@
