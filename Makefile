# Each target sets up what it needs in .venv. Only Python 3.11 or later is assumed.
PYTHON ?= python3
BIN := .venv/bin

# The measured heads, rooms and sounds (docs/data.md), in the clone or beside it.
EARPOINT_DATA ?= $(firstword $(wildcard data ../shared/data) data)
export EARPOINT_DATA

.PHONY: demo test lint bench scorecard train

demo: .venv/.installed
	$(BIN)/earpoint demo

test: .venv/.installed-dev .venv/ros/.installed
	$(BIN)/python -m pytest

# training/ is type-checked only where `make train` has installed torch.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	if $(BIN)/pip show --quiet torch 2>/dev/null; then $(BIN)/mypy training; fi

# For some of them only: make bench TOPICS="startup batch"
bench: .venv/.installed-dev
	$(BIN)/python -m benchmarks $(TOPICS)

# For some of them only: make scorecard SUITES="quiet noisy"
scorecard: .venv/.installed-dev
	$(BIN)/python -m benchmarks.scorecard $(SUITES)

# Rebuilds the shipped weights and the built-in head; run it again to resume. The MALLOC settings
# stop glibc from returning each step's arrays to the system, only to fault them in again.
DATA = "$(EARPOINT_DATA)/train"
train: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check torch==2.13.0
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=4000000000 \
		MALLOC_TRIM_THRESHOLD_=8000000000 $(BIN)/python -m training $(DATA) $(OPTIONS)

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.installed

# ROS has a prefix of its own, because its wheels restart every Python of an environment that holds
# them. Where they do not exist, the node's tests skip.
.venv/ros/.installed: tests/ros/requirements.txt | .venv/.installed-dev
	-$(BIN)/pip install --quiet --disable-pip-version-check --no-warn-script-location \
		--prefix .venv/ros --requirement $< && touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Earpoint needs Python 3.11 or later; try make PYTHON=python3.11' >&2; exit 1; }
	$(PYTHON) -m venv .venv
