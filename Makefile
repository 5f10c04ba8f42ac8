PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup run test test-all bench load lock

setup: $(READY)

$(READY): pyproject.toml requirements.txt
	$(PYTHON) -m crl_ui.platform_check
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e ".[dev]"
	touch $@

run: setup
	$(BIN)/crl-lab $(FLAGS)

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --ignore tests/browser -m "not slow"
	$(BIN)/pytest tests/browser -m smoke

test-all: test
	$(BIN)/pytest -n 2 --ignore tests/browser -m slow
	$(BIN)/pytest tests/browser -m "not smoke"

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

load: setup
	$(BIN)/python -m benchmarks.classroom $(FLAGS)

# Pins what pyproject.toml needs at run time to the versions in .venv. torch's CUDA packages
# are left out, because only some builds of torch need them.
lock: setup
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+cpu//' > .venv/tested.txt
	$(BIN)/python -m pip install --quiet --dry-run --ignore-installed -c .venv/tested.txt \
		--report .venv/report.json .
	$(BIN)/python -c "import json; found = (p['metadata'] for p in json.load(open('.venv/report.json'))['install']); \
		print('# The tested versions of the dependencies in pyproject.toml. Written by make lock.'); \
		print(*sorted(p['name'].lower() + '==' + p['version'].split('+')[0] for p in found if p['name'] != 'crl-lab'), sep='\n')" \
		| sed -E '/^(nvidia-|cuda-|triton=)/d; /^uvloop/s/$$/; sys_platform != "win32"/' > requirements.txt
