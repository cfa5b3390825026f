"""The manual's commands run, and its links, options and settings exist."""

import re
import shlex
from pathlib import Path

import pytest

from monitor.cli import load_command
from monitor.settings import ModelSettings, Settings
from monitor.settings.feeds import FeedSettings
from tests.processes import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)

# A block that begins by simulating its own input needs nothing else.
SELF_CONTAINED = [
    pytest.param(block, id=page.name)
    for page in PAGES
    for block in re.findall(r"```sh\n(flare-monitor simulate.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("block", SELF_CONTAINED)
def test_an_example_runs(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = ""
    for line in block.splitlines():
        command, _, file = line.partition(" > ")
        program, *words = shlex.split(command)
        assert program == "flare-monitor"
        said = cli(*words).stdout
        if file:
            Path(file).write_text(said)
        else:
            output += said
    assert output
    if shown := re.search(re.escape(block) + r"```\s+```text\n(.*?)```", MANUAL, re.DOTALL):
        # A narrow terminal leaves columns out, so each word is sought after the one before.
        printed = iter(output.split())
        assert [w for w in shown[1].split() if "─" not in w and w not in printed] == []


def test_every_command_and_option_that_is_named_exists():
    calls = re.findall(r"(?:^|`|\$ |/)flare-monitor ([a-z][^`\n|>#]*)", MANUAL, re.MULTILINE)
    assert len(calls) > 20
    for call in calls:
        name, *words = call.split()
        command = load_command(name)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts}
        assert {word for word in words if word.startswith("--")} <= known, call


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert [p.name for p in pages if f"({p.relative_to(ROOT)})" not in readme.read_text()] == []


def test_every_setting_is_described():
    names = {*Settings.model_fields, *ModelSettings.model_fields, *FeedSettings.model_fields}
    described = set(re.findall(r"^(\w+):|`(\w+)`", (ROOT / "docs/settings.md").read_text(), re.M))
    assert names - {"".join(found) for found in described} == set()
