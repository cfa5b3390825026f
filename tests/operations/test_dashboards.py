import json
import math
import re
import subprocess
from collections import Counter
from datetime import date, timedelta
from functools import partial

import pytest

from config.generate import GRAFANA_VERSION, generated
from monitor.metrics.operation import STANDING_CODES
from monitor.records.series import DERIVED_NAMES, SeriesKey
from monitor.status.standing import Answer
from tests.forking import HTTP, forked_service, samples
from tests.operations.servers import (
    CONFIG,
    GOLDEN,
    ROOT,
    alert_rules,
    endpoint,
    prometheus,
    query,
    read_yaml,
)
from tests.processes import cli, free_port, wait_for

BOARDS = {
    path.stem: json.loads(path.read_text())
    for path in sorted(CONFIG.glob("grafana/dashboards/*.json"))
}
DAY = 86_400
BY_CODE = {str(code): standing for standing, code in STANDING_CODES.items()}
NEXT_24H = tuple(f"{letter}1+ in the next 24 hours" for letter in "CMX")
SCHEMA = ROOT / ".tools/grafana/node_modules"


def test_the_committed_files_are_the_generators_output():
    files = generated()
    assert set(CONFIG.glob("grafana/dashboards/*")) <= files.keys()
    for path, content in files.items():
        assert path.read_text() == content, f"{path} is out of date: run `make config`"


def test_every_panel_is_described_and_every_link_leads_to_a_dashboard():
    for board in BOARDS.values():
        for panel in board["panels"]:
            assert all((panel["title"], panel["description"]))
            assert panel["datasource"]["uid"] == "${datasource}"
            assert panel["gridPos"]["x"] + panel["gridPos"]["w"] <= 24
    variables = {b["uid"]: {v["name"] for v in b["templating"]["list"]} for b in BOARDS.values()}
    links = [rule["annotations"]["dashboard_url"] for rule in alert_rules().values()]
    for link in links + re.findall(r'"(/d/.*?)"', json.dumps(BOARDS)):
        uid = re.search(r"/d/([\w-]+)", link)[1]
        assert set(re.findall(r"var-(\w+)", link)) <= variables[uid]


# JSON holds an enum's value, where the schema's types ask for its member.
_PRELUDE = """
import type * as schema from "@grafana/schema";
type Json<T> = 0 extends 1 & T ? any : T extends string ? `${T}` : T extends number ? number
  : T extends object ? { [K in keyof T]: Json<T[K]> } : T;
"""


def typescript(boards):
    """Each dashboard, and each panel's own options and styles, as constants of their types."""
    lines = [_PRELUDE]

    def plugin(panel):
        return panel["type"].replace("-", "")

    def declare(kind, value):
        lines.append(f"const c{len(lines)}: Json<{kind}> = {json.dumps(value)};")

    for kind in {plugin(panel) for board in boards for panel in board["panels"]}:
        module = f"{SCHEMA}/@grafana/schema/dist/types/raw/composable/{kind}/panelcfg/x/types.gen"
        lines.append(f'import type * as {kind} from "{module}";')
    for board in boards:
        declare("schema.Dashboard", board)
        for panel in board["panels"]:
            kind, fields = plugin(panel), panel["fieldConfig"]
            declare(f"Partial<{kind}.Options>", panel["options"])
            overrides = [each for rule in fields["overrides"] for each in rule["properties"]]
            styles = [fields["defaults"].get("custom")]
            for name, value in ((each["id"], each["value"]) for each in overrides):
                if name.startswith("custom."):
                    styles.append({name.removeprefix("custom."): value})
                else:
                    declare("schema.FieldConfig", {name: value})
            for style in filter(None, styles):
                declare(f"Partial<{kind}.FieldConfig>", style)
    return "\n".join(lines)


def test_the_dashboards_pass_grafanas_schema(program, tmp_path):
    if not SCHEMA.is_dir():
        pytest.skip("needs Grafana's schema, which .ci/install fetches")
    image = read_yaml(ROOT / "docker-compose.yml")["services"]["grafana"]["image"]
    version = json.loads((SCHEMA / "@grafana/schema/package.json").read_text())["version"]
    assert version == GRAFANA_VERSION == image.partition(":")[2]

    (tmp_path / "node_modules").symlink_to(SCHEMA)
    shipped = typescript(BOARDS.values())
    # Three spoilt copies show that the check bites.
    sources = {
        "shipped": shipped,
        "key": shipped.replace('"gridPos"', '"gridPosition"'),
        "option": shipped.replace('"manual"', '"by hand"'),
        "override": shipped.replace('{"fillBelowTo"', '{"fillBelow"'),
    }
    for name, source in sources.items():
        (tmp_path / f"{name}.ts").write_text(source)
    flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "--lib", "es2022"]
    compiler = [program("node"), SCHEMA / "typescript/bin/tsc", *flags]
    done = subprocess.run(
        [*compiler, *(f"{name}.ts" for name in sources)],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    faulty = set(re.findall(r"(?m)^(\w+)\.ts\(", done.stdout))
    assert faulty == {"key", "option", "override"}, done.stdout


def filled(text, chosen):
    """As Grafana interpolates a variable that holds one value."""
    values = {"__rate_interval": "1m", **chosen}
    return re.sub(r"\$([a-z_]+)", lambda name: json.dumps(values[name[1]])[1:-1], text)


def choices(url, variables, chosen):
    """Each model that the drop-downs offer, with the default or the first of all else."""
    if not variables:
        yield chosen
        return
    first, *rest = variables
    selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", first["query"]).groups()
    answer = HTTP.get(
        f"{url}/api/v1/label/{label}/values", params={"match[]": filled(selector, chosen)}
    )
    offered = answer.json()["data"]
    assert offered, first["query"]
    if "current" in first:
        assert first["current"]["value"] in offered
        offered = [first["current"]["value"]]
    elif label != "model":
        offered = offered[:1]
    for value in offered:
        yield from choices(url, rest, chosen | {first["name"]: value})


def results(url, board, span, step):
    """The variables' values, the panel, the query and its series, for every query."""
    variables = [each for each in board["templating"]["list"] if each["type"] == "query"]
    # Just after a scrape that succeeded: on a busy machine, some time out.
    (scraped,) = wait_for(lambda: query(url, "timestamp(flare_leader)"))
    end = float(scraped["value"][1]) + 0.01
    period = {"start": end - span, "end": end, "step": step}
    for chosen in choices(url, variables, {}):
        for panel in board["panels"]:
            for target in panel["targets"]:
                when = period if target["range"] else {"time": end}
                yield chosen, panel, target, query(url, filled(target["expr"], chosen), **when)


def test_every_query_returns_data_on_the_demo_with_its_history(program, tmp_path):
    program("promtool")
    (tmp_path / "data").mkdir()
    since = date.today() - timedelta(60)
    history = cli("export", "openmetrics", "--demo", "--from", since, encoding="utf-8")
    load = ["sh", CONFIG / "prometheus/load-history.sh", tmp_path / "data"]
    subprocess.run(load, input=history.stdout, text=True, check=True)
    port = free_port()
    with (
        prometheus(program, tmp_path, f"http://127.0.0.1:{port}") as url,  # slow to begin scraping
        forked_service("demo", port=port) as demo,
    ):
        wait_for(lambda: query(url, "count_over_time(flare_cycle_duration_seconds[1m]) > 2"))
        for slow in (
            "flare_pairs",
            "flare_forecast_corrected",
            "flare_verdict_gap",
        ):  # these come after the start
            wait_for(partial(query, url, f'{slow}{{job="flare-monitor"}}'))
        asked = [
            (name, *result)
            for name, board in BOARDS.items()
            for result in results(url, board, 50 * DAY, DAY)
        ]
        outlook = HTTP.get(f"{demo.url}/api/outlook").json()["next_24h"]
        statuses = [
            each.labels | {"standing": BY_CODE[f"{each.value:.0f}"]}
            for each in samples(demo)
            if each.name == "flare_standing"
        ]

    models = {chosen.get("model") for _, chosen, *_ in asked}
    assert {"simulated-went-wrong", "simulated-shifted", "consensus"} <= models
    for name, chosen, panel, target, found in asked:
        where = f"{name}, {panel['title']}, {target['refId']}, {chosen}"
        if "newcomer" in chosen.get("model", ""):
            continue  # it has too few days for some figures
        assert found, where
        points = [point for each in found for point in each.get("values") or [each["value"]]]
        assert all(math.isfinite(float(value)) for _, value in points), where
        unloaded = chosen.get("model") in DERIVED_NAMES and "_noise_" in target["expr"]
        if target["range"] and name != "pipeline" and not unloaded:
            # One line from history into the present, with no more than a few days missing.
            assert max(len(each["values"]) for each in found) > 42, where
            keys = [[each["metric"][label] for label in SeriesKey._fields] for each in found]
            assert len({*map(tuple, keys)}) == len(found), where

    ranked, standings = (
        {str(each["metric"]): each["value"][1] for each in found}
        for title in ("Every series", "Forecasts of")
        for _, _, panel, target, found in asked
        if panel["title"].startswith(title) and target["refId"] == "state"
    )
    worst_first = sorted(standings, key=lambda series: -float(ranked[series]))
    ranks = [BY_CODE[standings[series]].rank for series in worst_first]
    assert ranks == sorted(ranks)
    assert len(set(ranks)) > 2

    def shown(title):
        return [found for _, _, panel, _, found in asked if panel["title"].startswith(title)]

    figures = {each["metric"]["event"]: float(each["value"][1]) for (each,) in shown(NEXT_24H)}
    assert figures == pytest.approx(outlook, abs=0.01)
    of_models = [each for each in statuses if each["model"] not in DERIVED_NAMES]
    answers = Counter(each["standing"].answer for each in of_models)
    for answer in set(Answer) - {Answer.ENDED}:
        assert int(shown(f"Forecasts: {answer}")[0][0]["value"][1]) == answers[answer]
    skills, *others = ([each["metric"] for each in found] for found in shown("The league"))
    assert all(sorted(map(str, rows)) == sorted(map(str, skills)) for rows in others)
    assert {row["model"] for row in skills}.isdisjoint(DERIVED_NAMES)
    fresh = {each["metric"]["name"] for found in shown("Freshness") for each in found}
    assert fresh.isdisjoint(f"model {name}" for name in DERIVED_NAMES)
    assert {("C1+", "C"), ("M1+", "M"), ("M2+", "M2")} <= {(r["event"], r["class"]) for r in skills}


def test_the_pipeline_shows_feeds_and_a_backfill_where_there_are_some(program, tmp_path):
    with endpoint(GOLDEN.read_bytes()) as page, prometheus(program, tmp_path, page.url) as url:
        wait_for(lambda: query(url, "count_over_time(flare_leader[1m]) > 2"))
        shown = {
            (panel["title"], target["refId"]): {
                each["metric"].get("name"): (each.get("value") or each["values"][-1])[1]
                for each in found
            }
            for _, panel, target, found in results(url, BOARDS["pipeline"], 60, 1)
        }
    assert shown["Backfill left", "value"] == {None: "5"}
    stale = {"feed events": "1", "feed reports": "0", "model bold": "0", "model m": "0"}
    assert shown["Freshness", "state"] == stale
    assert shown["Freshness", "age"].keys() == stale.keys()
    seconds = {"feed events": "30", "feed reports": "0.5", "feed folder": "0.25"}
    assert shown["Cycle time", "A"] == seconds | {"whole cycle": "31.5"}
    assert shown["Failures", "A"].keys() == shown["Cycle time", "A"].keys()
