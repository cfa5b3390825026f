# Each target installs what it needs under .tools and .venv; Python 3.11+ and make are enough.
PYTHON ?= python3
UV := .tools/uv/bin/uv
RUN := $(UV) run --frozen --quiet

.PHONY: run demo test lint

run: $(UV)
	$(RUN) --no-dev flare-monitor run $(ARGS)

demo: $(UV)
	$(RUN) --no-dev flare-monitor demo $(ARGS)

test: $(UV)
	$(RUN) pytest -n auto $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv
