"""The application on a database, and what its pages hold."""

import html
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
from fastapi.testclient import TestClient
from scipy.special import expit

from monitor.service.runtime import Service
from monitor.settings import Settings
from monitor.web.app import create_app
from tests.building import given, pairs_frame, simulated_pairs, store

DAYS = 400
TODAY = datetime(2021, 2, 4, 12)  # the day after the last of DAYS from 2020-01-01
HOSTILE = "a/b <i>\"x\"</i> 'y' &lead=2#$z$ {{7}} ü"


def sound(model="sound", days=DAYS, **labels):
    return simulated_pairs(1, days, model=model, **labels)


def broken(model="broken", **labels):
    return simulated_pairs(2, DAYS, slice(150, None), model=model, **labels)


def peers(moved):
    """Three models, of which c is far higher on some days. Gives pairs, forecasts and truth."""
    rng = np.random.default_rng(0)
    truth = 1.5 * np.sin(np.arange(DAYS) / 5) - 1
    flared, step = rng.random(DAYS) < expit(truth), np.zeros(DAYS)
    step[moved] = 3
    said = {
        name: expit(truth + rng.normal(0, 0.2, DAYS) + step * (name == "c")).round(3)
        for name in "abc"
    }
    return [pairs_frame(said[m], flared, model=m) for m in said], said, truth


def at_lead(lead, pairs):
    return pairs.with_columns(lead=pl.lit(lead, pl.Int64))


def site(database, *pairs, now=TODAY, **settings):
    """A client, with the service at `.service`. No schedule runs."""
    if pairs:
        store(database, *map(given, pairs))
    service = Service(database, Settings(**settings), offline=True, clock=lambda: now)
    service.refresh()
    client = TestClient(create_app(service))
    client.service = service
    return client


def change(client, **state):
    client.service.state = replace(client.service.state, **state)


def text_of(page):
    shown = re.sub(r"</?time>|<p [^>]* hidden>.*?</p>", "", page.partition("<body>")[2])
    body = re.sub(r"<[^>]*>", " ", shown)
    return " ".join(html.unescape(body).split())


def links_of(page):
    return [html.unescape(link) for link in re.findall(r'<a [^>]*href="([^"]*)"', page)]


def answers_of(page):
    """What the grid says of each series, as in {"m M1+ (day 1)": "check (stuck)"}."""
    titles = re.findall(r'<a [^>]*data-standing="[^"]*" title="([^"]*)"', page)
    return dict(html.unescape(title).rsplit(": ", 1) for title in titles)
