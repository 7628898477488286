# `make load LOAD="--seconds 60"` and `make test TESTS="tests/app -x"` pass options on.
PYTHON ?= python3
INSTALL = .venv/bin/python -m pip install --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: serve test lint install-check load faults bench

serve: .venv/.runtime
	.venv/bin/shapegram serve $(SERVE)

test: .venv/.dev
	.venv/bin/python -m pytest -n 2 $(TESTS)

lint: .venv/.dev
	.venv/bin/ruff format --check .
	.venv/bin/ruff check .
	.venv/bin/mypy
	.venv/bin/lint-imports

install-check: .venv/.dev
	.venv/bin/python -m tests.installed

load: .venv/.dev
	.venv/bin/python -m benchmarks.load $(LOAD)

faults: .venv/.dev
	.venv/bin/python -m benchmarks.faults $(FAULTS)

bench: .venv/.dev
	.venv/bin/python -m benchmarks.interfaces

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/.runtime: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) '.[dev]'
	touch $@ .venv/.runtime
