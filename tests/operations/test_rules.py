import re
import subprocess
from datetime import timedelta

import pytest

from monitor.notifications.alerts import MISSED_CYCLES, WAITS, Kind
from tests.operations.servers import CONFIG, GOLDEN, ROOT, alert_rules, for_prometheus_2, read_yaml

RULE_TESTS = CONFIG / "prometheus/rules.test.yml"


@pytest.mark.parametrize(
    "command",
    [
        ("promtool", "check", "config", "--lint-fatal", "prometheus.yml"),
        ("promtool", "test", "rules", RULE_TESTS),
        ("amtool", "check-config", CONFIG / "alertmanager/alertmanager.yml"),
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_the_tools_accept_the_settings(program, command, tmp_path):
    folder, _ = for_prometheus_2(tmp_path)
    words = [program(command[0]), *command[1:]]
    done = subprocess.run(words, capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr


def seen_firing():
    """The alerts that some test of the rules expects to fire, in either of promtool's ways."""
    for test in read_yaml(RULE_TESTS)["tests"]:
        for check in test.get("alert_rule_test", ()):
            if check.get("exp_alerts"):
                yield check["alertname"]
        for check in test.get("promql_expr_test", ()):
            if check.get("exp_samples"):
                yield from re.findall(r'alertname="(\w+)",alertstate="firing"', check["expr"])


@pytest.mark.parametrize("name", alert_rules())
def test_an_alert_is_described_tested_and_has_a_runbook(name):
    rule = alert_rules()[name]
    assert rule["labels"]["severity"] in ("info", "warning", "critical")
    assert {"summary", "description", "dashboard_url"} <= rule["annotations"].keys()
    assert rule["annotations"]["runbook_url"].endswith(f"/user/runbooks.html#{name.lower()}")
    assert name in seen_firing()
    runbook = (ROOT / "docs/runbooks.md").read_text().split(f"## {name}\n")[1].split("\n## ")[0]
    assert re.findall(r"\*\*(\w+)\.\*\*", runbook) == ["Meaning", "Diagnosis", "Remedy"]


def test_the_rules_read_only_metrics_that_are_served():
    rules = (CONFIG / "prometheus/rules.yml").read_text()
    served = set(re.findall(r"(?m)^flare_\w+", GOLDEN.read_text()))
    assert set(re.findall(r"\bflare_\w+", rules)) <= served


def test_the_rules_are_the_monitors_own_alerts_and_wait_as_long():
    rules = alert_rules()
    assert rules.keys() == {*Kind, "FlareMonitorDown"}  # of which only a heartbeat can tell
    for kind in Kind:
        wait, expression = rules[kind].get("for", "0m"), rules[kind]["expr"]
        in_the_expression = sum(map(int, re.findall(r"> (\d+)", expression)))
        seconds = int(wait[:-1]) * {"m": 60, "h": 3600}[wait[-1]] + in_the_expression
        assert timedelta(seconds=seconds) == WAITS.get(kind, timedelta()), kind
        assert re.findall(r'alert="(\w+)"', expression) in ([kind], [])
    assert f"< {MISSED_CYCLES} * " in rules[Kind.CYCLE_FAILING]["expr"]


def test_alertmanager_names_only_alerts_that_exist():
    settings = (CONFIG / "alertmanager/alertmanager.yml").read_text()
    assert set(re.findall(r"Flare[A-Z]\w+", settings)) <= alert_rules().keys()
