PYTHON ?= python3
BIN := .venv/bin
FLOORS := .venv/floors

.PHONY: book test test-floors setup lint lint-workflow check-book notebooks pins

book: setup
	$(BIN)/medianmodel book $(ARGS)

test: setup
	$(BIN)/pytest --numprocesses auto --dist worksteal

# The library's tests, with the lowest versions that pyproject.toml allows and no `book` extra.
test-floors: setup
	$(BIN)/uv venv --quiet --clear --python 3.11 $(FLOORS)
	$(BIN)/uv pip compile pyproject.toml --extra sklearn --resolution lowest-direct \
		--python $(FLOORS) --quiet -o $(FLOORS)/floors.txt
	$(BIN)/uv pip install --quiet --python $(FLOORS) -r $(FLOORS)/floors.txt -e . \
		pytest distributed ipython mdit-py-plugins nbformat openpyxl pyarrow pyyaml
	NUMBA_CACHE_DIR=$(FLOORS)/kernels $(FLOORS)/bin/pytest \
		--ignore tests/test_cli.py --ignore tests/students.py --ignore tests/slips.py \
		--ignore-glob '*/publishing' --ignore-glob '*/classroom' --ignore-glob '*/commands' $(ARGS)

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or later is needed')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode -r requirements.txt -e .
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs micromamba, to fetch actionlint.
lint-workflow: setup
	test -d .venv/actionlint || micromamba create -q -y -p "$(CURDIR)/.venv/actionlint" -c conda-forge actionlint
	.venv/actionlint/bin/actionlint .github/workflows/*.yml

# Run `make book ARGS=--pdf` first. Needs Chromium, pdftotext, TeX and git on the PATH.
check-book: setup
	$(BIN)/pytest tests/site

# Rewrites the chapters' numbers, citations and folds.
notebooks: setup
	$(BIN)/python -m medianmodel.publishing.refresh

pins: setup
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--quiet --no-header --no-annotate -o requirements.txt
