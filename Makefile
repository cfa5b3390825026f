# Each target installs what it needs under .tools and .venv; Python 3.11+ and make are enough.
PYTHON ?= python3
UV := .tools/uv/bin/uv
RUN := $(UV) run --frozen --quiet

# The command sets this for itself, but tests and benchmarks import numpy before it can.
export OPENBLAS_NUM_THREADS ?= 1

COMPOSE ?= docker compose
DEMO_COMPOSE := $(COMPOSE) -f docker-compose.yml -f docker-compose.demo.yml
EXPORT_HISTORY := exec -T monitor flare-monitor export openmetrics
LOAD_HISTORY := exec -T prometheus sh /etc/prometheus/load-history.sh /prometheus

LOWEST := .tools/lowest
LOWEST_TOOLS := pytest pytest-xdist hypothesis pandas playwright scikit-learn xlsxwriter
LOWEST_TESTS := tests/cli/test_commands.py tests/sources/tables tests/settings tests/test_api.py \
	tests/web/test_json.py tests/faults/test_load.py tests/metrics/test_metrics.py

.PHONY: run demo quick test test-lowest lint benchmark screenshots config secrets up up-demo history down

run: $(UV)
	$(RUN) --no-dev flare-monitor run $(ARGS)

demo: $(UV)
	$(RUN) --no-dev flare-monitor demo $(ARGS)

quick: $(UV)
	$(RUN) pytest -n auto --dist worksteal -m 'not slow' $(ARGS)

test: $(UV)
	$(RUN) pytest -n auto --dist worksteal $(ARGS)

# The tests that lean most on libraries, with each library at the lowest version that is declared.
test-lowest: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(LOWEST)
	$(UV) pip install --quiet --no-config --python $(LOWEST) --resolution lowest-direct -e '.[postgres]'
	$(UV) pip freeze --quiet --python $(LOWEST) --exclude-editable > $(LOWEST)/pins.txt
	$(UV) pip install --quiet --no-config --python $(LOWEST) -c $(LOWEST)/pins.txt $(LOWEST_TOOLS)
	$(LOWEST)/bin/pytest -n auto $(or $(ARGS),$(LOWEST_TESTS))

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports --no-cache --no-logo

benchmark: $(UV)
	$(RUN) python -m benchmarks.speed $(ARGS)

screenshots: $(UV)
	$(RUN) python -m scripts.screenshot

# The dashboards' JSON and the runbooks' HTML.
config: $(UV)
	$(RUN) python -m config.generate

# The targets from here to `down` need Docker and no Python.
secrets:
	@sh config/write-secrets.sh

up: secrets
	$(COMPOSE) up --build --wait
	@echo "Monitor: http://127.0.0.1:11859"
	@echo "Grafana: http://127.0.0.1:3000, as admin with the password in secrets/grafana_password"
	@echo "Once the monitor has its history, 'make history' puts it in the dashboards."
	@if grep -q '^  receiver: nobody' config/alertmanager/alertmanager.yml; then \
		echo "Alerts reach nobody yet: choose a receiver in config/alertmanager/alertmanager.yml."; fi

up-demo: secrets
	$(DEMO_COMPOSE) up --build --wait
	$(DEMO_COMPOSE) $(EXPORT_HISTORY) --demo | $(DEMO_COMPOSE) $(LOAD_HISTORY)
	@echo "Grafana: http://127.0.0.1:3000, as admin with the password in secrets/grafana_password"

history:
	$(COMPOSE) $(EXPORT_HISTORY) $(ARGS) | $(COMPOSE) $(LOAD_HISTORY)

# Keeps the real stack's data, and drops the demo's.
down:
	$(COMPOSE) down
	$(DEMO_COMPOSE) down --volumes

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv
