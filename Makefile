PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench screenshots requirements

run: .venv/run-ready
	$(BIN)/cutline $(ARGS)

# One worker for each core, so one thread for each worker.
test: .venv/dev-ready
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile $(ARGS)

lint: .venv/dev-ready node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

bench: .venv/dev-ready
	$(BIN)/python -m pip install --quiet -c requirements.txt -e ".[bench]"
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/dev-ready
	CUTLINE_PICTURES=docs/images $(BIN)/pytest tests/browser/test_tutorial.py

# Pins for every platform and every supported Python.
requirements: .venv/dev-ready
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" --quiet --output-file requirements.txt

node_modules: package-lock.json
	npm ci --silent
	touch $@

.venv/run-ready: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

.venv/dev-ready: .venv/run-ready
	$(BIN)/python -m pip install --quiet -c requirements.txt -e ".[dev]"
	touch $@
