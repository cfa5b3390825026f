"""Reports for tests, and what their parts hold."""

import re

import polars as pl

from monitor.records.days import ALL_TIME
from monitor.report.sources import Sources
from monitor.report.summary import Summary
from monitor.settings import Settings
from monitor.status.history import review
from monitor.web.report import render_report
from tests.processes import cli
from tests.web.site import TODAY, text_of


def report(*pairs, days=ALL_TIME, whole=False, threshold=0.5, **chosen):
    settings = Settings(**chosen)
    histories = list(review(pl.concat(pairs), settings.scoring))
    return render_report(
        Summary.of(Sources.of_files(histories), days, settings, threshold), TODAY, whole=whole
    )


def written(folder, *arguments):
    """What the command writes."""
    cli("report", folder / "report.html", *arguments)
    return (folder / "report.html").read_text()


def part(page, name):
    return re.search(rf'<section id="{name}">.*?</section>', page, re.DOTALL)[0]


def words(page, name):
    return text_of("<body>" + part(page, name))


def rows(page, name):
    """The text of each cell in a part's tables."""
    return [
        [text_of("<body>" + cell) for cell in re.findall(r"<t[dh]\b.*?</t[dh]>", row, re.DOTALL)]
        for row in re.findall(r"<tr\b.*?</tr>", part(page, name), re.DOTALL)
    ]
