PYTHON ?= python3

.PHONY: demo test lint benchmark

demo: .venv-demo/installed
	.venv-demo/bin/abduce demo

test: .venv/installed
	.venv/bin/pytest

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

# The peers need Python 3.12 and R, so they get a conda environment of their own.
CONDA ?= micromamba

benchmark: .venv/installed .venv-peers/installed
	.venv/bin/python -m benchmarks $(SUITES)

.venv-peers/installed:
	$(CONDA) create --yes --prefix ./.venv-peers --channel conda-forge python=3.12 pip r-bnlearn
	.venv-peers/bin/pip install 'pyagrum==3.3.*' 'compiled-knowledge==4.2.*' 'pgmpy==1.1.*' pandas
	touch $@
