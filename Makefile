# Each target first builds .venv from the pinned requirements. ARGS goes to the target's tool:
#   make run ARGS="--configfile config/ibl.yaml"      make test ARGS="-k spikes"
PYTHON ?= python3
# The benchmarks' peers need this version. uv finds or fetches it, but cannot see into pyenv.
PEER_PYTHON ?= $(shell pyenv prefix 3.12 2>/dev/null || echo 3.12)
BIN := .venv/bin
PINS := envs/requirements.txt
INSTALLED := .venv/installed

.PHONY: run test lint docs test-slurm bench install pin

run: install
	$(BIN)/snakemake --cores all $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check --exclude '*.md'
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports
	$(BIN)/mypy
	for study in config ibl insula; do \
		$(BIN)/snakemake --lint --configfile config/$$study.yaml || exit; done

# The manual as a site, in build/site. A broken link or a malformed docstring fails it.
docs: install
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site $(ARGS) . build/site

test-slurm: install
	tests/slurm/run $(ARGS)

bench: install
	PEER_PYTHON="$(PEER_PYTHON)" $(BIN)/python -m benchmarks $(ARGS)

# Every job imports the library afresh, so its byte code is kept up to date.
install: $(INSTALLED)
	@$(BIN)/python -m compileall -q src

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
		"statewise needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

# uv is much faster than pip, but only pip follows a site's pip.conf to a mirror.
$(INSTALLED): $(PINS) pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint $(PINS) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement $(PINS) \
		|| $(BIN)/python -m pip install --quiet --requirement $(PINS)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	touch $@

# Pins what pyproject.toml asks for, for every Python and platform. ARGS=--upgrade moves old pins.
pin: | $(INSTALLED)
	$(BIN)/uv pip compile pyproject.toml --quiet --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file $(PINS) $(ARGS)
	sed "s/^# Pins: .*/# Pins: $$(cksum <$(PINS))/" envs/statewise.yaml >envs/statewise.new
	mv envs/statewise.new envs/statewise.yaml
