PYTHON ?= python3
VENV := .venv-$(shell $(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])')
BIN := $(VENV)/bin

.PHONY: demo test lint bench reproduce install

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	AMICI_PARALLEL_COMPILE=2 $(BIN)/python -m pip install --quiet --editable '.[test,lint]'
	touch $@

demo: install
	$(BIN)/petabval cv hog/full hog/simplified --out results/demo --overwrite

test: install
	$(BIN)/pytest --quiet --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	for kind in race cores; do $(BIN)/python benchmarks/search.py $$kind; done
	$(BIN)/python benchmarks/commands.py

reproduce: install
	for kind in suite biomodels random; do $(BIN)/python benchmarks/simulation.py $$kind; done
	for kind in default long coverage; do $(BIN)/python benchmarks/search.py $$kind; done
	for kind in rivals equal flaws; do $(BIN)/python benchmarks/validation.py $$kind; done
	for kind in cases flaws forbidden two correct knockouts real; do $(BIN)/python benchmarks/repair.py $$kind; done
	for kind in cases published correct knockouts planted growth; do $(BIN)/python benchmarks/hidden.py $$kind; done
	$(BIN)/python benchmarks/hasdemir.py
	$(BIN)/python benchmarks/engelhardt.py
	$(BIN)/python benchmarks/corpus.py
	$(BIN)/python benchmarks/defaults.py
