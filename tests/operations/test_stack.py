"""What can be checked of the Compose stack, the image and the unit with no Docker or systemd."""

import json
import os
import re
import shlex
import shutil
import socket
import stat
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from monitor.cli.service import DEFAULT_PORT
from monitor.settings import load_settings
from tests.forking import HTTP, forked_service
from tests.operations.servers import CONFIG, ROOT, endpoint, read_yaml
from tests.processes import COMMAND, serving

DOCKERFILE = re.findall(r"(?m)^([A-Z]+) (.*)$", (ROOT / "Dockerfile").read_text())
IMAGE = dict(DOCKERFILE)  # each instruction's last use
UNIT = (CONFIG / "systemd/flare-monitor.service").read_text()


def run(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def checkout(folder):
    shutil.copytree(CONFIG, folder / "config")
    for file in (ROOT / "Makefile", *ROOT.glob("docker-compose*.yml")):
        shutil.copy(file, folder)
    return folder


@pytest.fixture(scope="module")
def prepared(program, tmp_path_factory):
    folder = checkout(tmp_path_factory.mktemp("stack"))
    run(program("make"), "secrets", cwd=folder)
    return folder


def resolved(program, folder, *files):
    flags = [part for file in files for part in ("-f", file)]
    compose = (program("docker-compose"), *flags, "config", "--format", "json")
    return json.loads(run(*compose, cwd=folder))


@pytest.fixture(scope="module")
def stack(program, prepared):
    return resolved(program, prepared)


def flags(service):
    return dict(flag.split("=", 1) for flag in service["command"])


def mounted(stack, name, path):
    """The file or folder of the checkout that a service sees at `path`."""
    service, inside = stack["services"][name], Path(path)
    for volume in service["volumes"]:
        if volume["type"] == "bind" and inside.is_relative_to(volume["target"]):
            found = Path(volume["source"]) / inside.relative_to(volume["target"])
            assert found.exists(), found
            return found
    (secret,) = (s for s in service["secrets"] if inside == Path("/run/secrets", s["source"]))
    return Path(stack["secrets"][secret["source"]]["file"]).resolve(strict=True)


def test_compose_accepts_a_fresh_checkout_and_the_demo_keeps_apart(program, tmp_path):
    real = resolved(program, checkout(tmp_path))
    demo = resolved(program, tmp_path, "docker-compose.yml", "docker-compose.demo.yml")
    assert demo["services"]["monitor"]["command"][0] == "demo"
    names = [{volume["name"] for volume in each["volumes"].values()} for each in (real, demo)]
    assert names[0].isdisjoint(names[1])


def test_services_are_pinned_checked_and_local(stack):
    services = stack["services"]
    assert services.keys() == {"monitor", "postgres", "prometheus", "alertmanager", "grafana"}
    bases = [argument.split()[0] for word, argument in DOCKERFILE if word == "FROM"]
    assert len(set(bases)) == 1
    for name, service in services.items():
        assert re.search(r":v?\d+\.\d+", service.get("image", bases[0]))
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        check = IMAGE["HEALTHCHECK"] if name == "monitor" else str(service["healthcheck"]["test"])
        assert all(f"127.0.0.1:{port['target']}/" in check for port in service.get("ports", ()))
        for volume in service["volumes"]:
            assert volume["source"] in stack["volumes"] or Path(volume["source"]).is_dir()
    assert "ports" not in services["postgres"]
    assert IMAGE["USER"] not in ("0", "root")


def test_every_path_that_a_service_is_told_of_is_mounted(stack):
    for name, service in stack["services"].items():
        told = [*(service.get("command") or ()), *service.get("environment", {}).values()]
        for path in re.findall(r"/(?:etc|run)/\S+", " ".join(told)):
            mounted(stack, name, path)
    for path in re.findall(r"/run/\S+", (CONFIG / "alertmanager/alertmanager.yml").read_text()):
        mounted(stack, "alertmanager", path)
    provisioning = mounted(stack, "grafana", "/etc/grafana/provisioning")
    (provider,) = read_yaml(provisioning / "dashboards/flare-monitor.yml")["providers"]
    assert len(list(mounted(stack, "grafana", provider["options"]["path"]).glob("*.json"))) == 3

    script, data = re.search(r"prometheus sh (\S+) (\S+)", (ROOT / "Makefile").read_text()).groups()
    mounted(stack, "prometheus", script)
    assert data == flags(stack["services"]["prometheus"])["--storage.tsdb.path"]
    for name, flag in (("prometheus", "--storage.tsdb.path"), ("alertmanager", "--storage.path")):
        service = stack["services"][name]
        kept = [volume["target"] for volume in service["volumes"] if volume["type"] == "volume"]
        assert kept == [flags(service)[flag]]


def test_host_names_and_ports_agree(stack):
    services = stack["services"]
    ports = {name: service["ports"][0] for name, service in services.items() if "ports" in service}
    inside = {name: f"{name}:{port['target']}" for name, port in ports.items()}
    outside = {name: f"http://127.0.0.1:{port['published']}" for name, port in ports.items()}

    prometheus = read_yaml(CONFIG / "prometheus/prometheus.yml")
    (job,), (alerting,) = prometheus["scrape_configs"], prometheus["alerting"]["alertmanagers"]
    assert job["static_configs"] == [{"targets": [inside["monitor"]]}]
    assert alerting["static_configs"] == [{"targets": [inside["alertmanager"]]}]
    assert f'up{{job="{job["job_name"]}"}}' in (CONFIG / "prometheus/rules.yml").read_text()
    assert ports["monitor"]["target"] == int(IMAGE["EXPOSE"]) == DEFAULT_PORT

    (source,) = read_yaml(CONFIG / "grafana/provisioning/datasources/prometheus.yml")["datasources"]
    assert source["url"] == f"http://{inside['prometheus']}"
    assert source["jsonData"]["timeInterval"] == prometheus["global"]["scrape_interval"]

    links = {"monitor_url": outside["monitor"], "grafana_url": outside["grafana"]}
    assert prometheus["global"]["external_labels"] == links
    assert services["grafana"]["environment"]["GF_SERVER_ROOT_URL"] == outside["grafana"]
    for name in ("prometheus", "alertmanager"):
        assert flags(services[name])["--web.external-url"] == outside[name]

    monitor, postgres = (services[name]["environment"] for name in ("monitor", "postgres"))
    url = urlsplit(monitor["FLARE_MONITOR_DATABASE"])
    assert (url.hostname, url.username) == ("postgres", postgres["POSTGRES_USER"])
    assert url.path == f"/{postgres['POSTGRES_DB']}"
    password = mounted(stack, "postgres", postgres["POSTGRES_PASSWORD_FILE"]).read_text()
    assert monitor["PGPASSWORD"] == password


def test_the_monitor_takes_the_stacks_settings(stack, monkeypatch):
    environment = stack["services"]["monitor"]["environment"]
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    settings = load_settings(mounted(stack, "monitor", environment["FLARE_MONITOR_CONFIG"]))
    assert settings.database.get_secret_value() == environment["FLARE_MONITOR_DATABASE"]
    assert settings.api_token.get_secret_value() == environment["FLARE_MONITOR_API_TOKEN"]
    (job,) = read_yaml(CONFIG / "prometheus/prometheus.yml")["scrape_configs"]
    assert settings.allowed_hosts == (job["static_configs"][0]["targets"][0].partition(":")[0],)


def test_secrets_are_random_private_and_never_replaced(program, prepared, tmp_path):
    def passwords(folder):
        return {file.read_text() for file in folder.glob("secrets/*") if file.stat().st_size}

    first = passwords(prepared)
    assert len(first) == 3
    assert min(map(len, first)) >= 32
    assert stat.S_IMODE((prepared / "secrets").stat().st_mode) == 0o700
    run(program("make"), "secrets", cwd=prepared)
    assert passwords(prepared) == first
    run(program("make"), "secrets", cwd=checkout(tmp_path))
    assert passwords(tmp_path).isdisjoint(first)


def test_the_build_context_holds_what_is_copied_and_nothing_else():
    patterns = (ROOT / ".dockerignore").read_text().splitlines()
    copies = (argument.split()[:-1] for word, argument in DOCKERFILE if word == "COPY")
    copied = {name for names in copies if not names[0].startswith("--from") for name in names}
    assert "*" in patterns
    assert {pattern[1:] for pattern in patterns if pattern.startswith("!")} == copied


def test_the_dockerfiles_install_steps_give_a_working_command(tmp_path, postgres_url):
    app, programs = tmp_path / "app", tmp_path / "bin"
    app.mkdir()
    programs.mkdir()
    (programs / "python").symlink_to(Path(sys.executable).resolve())
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    environment["PATH"] = f"{programs}:{os.defpath}"

    stages = [index for index, (word, _) in enumerate(DOCKERFILE) if word == "FROM"]
    for word, argument in DOCKERFILE[: stages[1]]:
        if word == "ENV":
            environment |= dict(pair.split("=") for pair in argument.split())
        elif word == "COPY":
            run("cp", "-R", *(ROOT / name for name in argument.split()[:-1]), app)
        elif word == "RUN":
            # Compiling every library, used or not, would take most of the test's time.
            environment.pop("UV_COMPILE_BYTECODE", None)
            quicker = argument.replace("uv sync", "uv sync --no-compile-bytecode")
            run("sh", "-c", quicker, cwd=app, env=environment)
    for left_behind in set(app.iterdir()) - {app / ".venv"}:  # as the last stage does
        run("rm", "-r", left_behind)

    command = [app / ".venv/bin" / json.loads(IMAGE["ENTRYPOINT"])[0]]
    arguments = ("run", "--offline", "--db", postgres_url)
    with serving(*arguments, command=command, cwd=tmp_path) as service:
        assert "flare_database_up 1" in HTTP.get(f"{service.url}/metrics").text
        assert HTTP.get(service.url).is_success
        check = IMAGE["HEALTHCHECK"].replace(f"http://127.0.0.1:{DEFAULT_PORT}", service.url)
        run(*json.loads(check.partition("CMD")[2]), env=environment)


@pytest.mark.parametrize("name", ["monitor", "prometheus", "alertmanager", "grafana"])
def test_a_health_check_ignores_the_proxy_that_docker_passes_on(program, stack, name):
    if name == "monitor":
        check = [sys.executable, *json.loads(IMAGE["HEALTHCHECK"].partition("CMD")[2])[1:]]
    else:
        check = [program("busybox"), *stack["services"][name]["healthcheck"]["test"][1:]]
    with endpoint() as service, socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # it does not listen, and so refuses every connection
        check = [re.sub(r"http://127.0.0.1:\d+", service.url, word) for word in check]
        run(*check, env={"http_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}"})


def test_grafana_keeps_its_plugins_and_goes_straight_to_prometheus(stack):
    environment = stack["services"]["grafana"]["environment"]
    assert environment["GF_PLUGINS_PREINSTALL_AUTO_UPDATE"] == "false"
    assert "prometheus" in environment["NO_PROXY"].split(",")


def test_prometheus_keeps_history_by_its_settings_and_not_by_the_deprecated_flag(stack):
    assert not [flag for flag in flags(stack["services"]["prometheus"]) if "retention" in flag]
    storage = read_yaml(CONFIG / "prometheus/prometheus.yml")["storage"]
    assert storage == {"tsdb": {"retention": {"time": "60y"}}}


def test_the_units_home_is_a_folder_that_it_can_read():
    state = re.search(r"StateDirectory=(.*)", UNIT)[1]
    assert f"Environment=HOME=/var/lib/{state}" in UNIT.splitlines()


def test_systemd_accepts_the_unit_and_its_command_runs(program, tmp_path, monkeypatch):
    installed, *arguments = shlex.split(re.search(r"ExecStart=(.*)", UNIT)[1])
    unit = tmp_path / "flare-monitor.service"
    unit.write_text(UNIT.replace(installed, COMMAND[0]))
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    assert done.returncode == 0
    assert unit.name.encode() not in done.stderr  # it only warns of a line that it ignores

    variables = re.findall(r"(?m)^Environment=(\w+)=(.*)", UNIT.replace("/var/", f"{tmp_path}/"))
    for name, value in variables:
        monkeypatch.setenv(name, value)
    with forked_service(*arguments, "--offline"):
        state = re.search(r"StateDirectory=(.*)", UNIT)[1]
        assert (tmp_path / "lib" / state / "monitor.db").exists()
