PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lint benchmark

report: .venv/ready
	$(BIN)/sensaug report regression_study params/regression_study/simulated.yaml
	$(BIN)/sensaug report failure_study params/failure_study/simulated.yaml

test: .venv/ready
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/ready
	$(BIN)/python benchmarks/speed.py

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
