PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The folder of public corpora that the benchmarks run on; see docs/performance.md.
CORPORA ?= $(NERWIN_CORPORA)
# The tests of an extra that is not installed are skipped.
EXTRAS ?= hub
# The first and last Python that setup.cfg names.
OLDEST ?= python3.11
NEWEST ?= python3.15
# What test-install installs from.
FROM ?= wheel sdist git

.PHONY: demo test test-oldest test-newest test-install accuracy bench docs clean

demo: $(VENV)/.core
	$(BIN)/nerwin train --config configs/default.yaml --output demo.nerwin
	$(BIN)/nerwin tag data/sample.txt --model demo.nerwin
	$(BIN)/nerwin eval --model demo.nerwin

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# The oldest Python, with every dependency at the lowest version that setup.cfg allows.
test-oldest:
	$(OLDEST) -m venv --clear build/oldest
	sed -nE 's/^ +([A-Za-z_-]+)(\[.*\])?>=/\1==/p' setup.cfg > build/lowest.txt
	build/oldest/bin/pip install --quiet --constraint build/lowest.txt --editable ".[dev,$(EXTRAS)]"
	build/oldest/bin/pytest $(ARGS)

test-newest:
	$(NEWEST) -m venv --clear build/newest
	build/newest/bin/pip install --quiet --editable ".[dev,$(EXTRAS)]"
	build/newest/bin/pytest $(ARGS)

# The last commit, with the core dependencies alone, outside the checkout.
test-install:
	PYTHON=$(PYTHON) .ci/install $(FROM)

accuracy: $(VENV)/.bench
	$(BIN)/python benchmarks/accuracy.py $(CORPORA) $(ARGS)

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py $(CORPORA) $(ARGS)

docs: $(VENV)/.core
	$(BIN)/python docs/update_reference.py

clean:
	rm -rf $(VENV) build dist *.egg-info demo.nerwin

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*,$(EXTRAS)]"
	@touch $@
