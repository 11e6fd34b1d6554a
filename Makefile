PYTHON ?= python3
TEXT ?= yaar kal ka match kisne dekha? it ws amazing

.PHONY: demo test

demo: .venv/demo-ready
	@.venv/bin/khichdi parse --to table --text "$(TEXT)"

test: .venv/test-ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-cache
	.venv/bin/mypy
	.venv/bin/pytest

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/demo-ready: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	@touch $@

# PyTorch goes first, at the version that the tests are known to pass with.
.venv/test-ready: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --no-compile torch==2.13.0
	.venv/bin/pip install --quiet --no-compile --editable ".[dev]"
	@touch $@
