# Each target does its own set-up, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmark browser

run: .venv/run
	$(BIN)/python app.py

test: .venv/dev browser
	$(BIN)/python -m pytest

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/dev browser
	$(BIN)/pip install --quiet -e ".[benchmark]"
	$(BIN)/python scripts/benchmark.py $(ARGS)

# The page is tested in the system's Chromium or, where there is none, in Playwright's.
browser: .venv/dev
	@command -v "$${CHROMIUM:-chromium}" >/dev/null || $(BIN)/playwright install chromium

.venv/run: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt
	touch $@

.venv/dev: .venv/run pyproject.toml
	$(BIN)/pip install -e ".[dev]"
	touch $@
