"""The product as a user installs it, away from the checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.building import simulated_pairs
from tests.processes import serving

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    done = subprocess.run([str(part) for part in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def uv():
    found = shutil.which("uv", path=ROOT / ".tools/uv/bin") or shutil.which("uv")
    return found or pytest.skip("needs uv, which `make test` installs")


def wheel(uv, folder):
    run(uv, "build", "--out-dir", folder, cwd=ROOT)  # by way of the source archive
    return next(folder.glob("*.whl"))


def git_url(uv, folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_it_migrates_imports_serves_and_runs_the_demo(uv, origin, tmp_path):
    run(uv, "venv", "--python", sys.executable, "environment", cwd=tmp_path)
    run(uv, "pip", "install", "--python", "environment", origin(uv, tmp_path), cwd=tmp_path)
    command, db = tmp_path / "environment/bin/flare-monitor", ("--db", "sqlite:///monitor.db")

    simulated_pairs(0, 200)["date", "probability", "outcome"].write_csv(tmp_path / "own.csv")
    run(command, "import", "own.csv", *db, cwd=tmp_path)
    rows = json.loads(run(command, "status", "--format", "json", *db, cwd=tmp_path))
    assert rows[-1]["pairs"] == 200

    with serving("run", "--offline", *db, command=[command], cwd=tmp_path) as service:
        page = httpx.get(
            f"{service.url}/series?model=own&event=M1%2B&lead=1&scope=disk", timeout=60
        )
        assert "<svg" in page.raise_for_status().text
    with serving("demo", command=[command], cwd=tmp_path) as demo:
        assert "simulated-went-wrong" in httpx.get(demo.url, timeout=60).text
