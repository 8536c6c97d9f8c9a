PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: plan test test-rest test-all lint bench sample

plan: $(VENV)/.installed
	$(BIN)/planner plan --gpus 4096 --bandwidth 400G --power-budget 300kW

# Many tests start the command, which would compile its libraries anew each time without bytecode.
PYTEST = env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -q -n auto --dist worksteal

test: $(VENV)/.installed-dev
	$(PYTEST) --quick

test-rest: $(VENV)/.installed-dev
	$(PYTEST) --rest

test-all: $(VENV)/.installed-dev
	TOYS=2 $(PYTEST)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed
	$(BIN)/python -m tests.benchmark
	$(BIN)/python -m tests.benchmark_features
	$(BIN)/python -m tests.benchmark_quotes
	$(BIN)/python -m tests.benchmark_survey

# The pictures need Chromium.
SCREENSHOT = chromium --headless --no-sandbox --hide-scrollbars
sample: $(VENV)/.installed
	rm -rf reports/sample
	$(BIN)/planner plan scenarios/tutorial/quoted.yaml --out reports/sample
	$(BIN)/planner export reports/sample/plan.json --format orders --out reports/sample/orders
	$(BIN)/planner compare scenarios/tutorial/quoted.yaml --by technology --out reports/sample/comparison
	$(BIN)/planner audit scenarios/boms/reseller-d.csv --gpus 1024 --system dgx-h100 --out reports/audit
	$(SCREENSHOT) --window-size=900,960 --screenshot=docs/decision.png reports/sample/report.html
	$(SCREENSHOT) --window-size=900,860 --screenshot=docs/comparison.png reports/sample/comparison/report.html
	$(SCREENSHOT) --window-size=900,860 --screenshot=docs/audit.png reports/audit/report.html

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	$(BIN)/python -m compileall -q planner
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile -e ".[dev]"
	touch $@
