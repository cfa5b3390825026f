"""The summary of two real months, against a recount in plain Python from the archives' text."""

import csv
from collections import defaultdict
from datetime import date, timedelta
from statistics import fmean

import pytest

from tests.processes import cli
from tests.web.reports import rows, words, written

DASH = "\N{EN DASH}"


def read_pairs(file):
    """For each model, event and lead, each day's probability and outcome."""
    series = defaultdict(dict)
    with file.open() as lines:
        for row in csv.DictReader(lines):
            pair = float(row["probability"]), int(row["outcome"])
            series[row["model"], row["event"], int(row["lead"])][
                date.fromisoformat(row["date"])
            ] = pair
    return series


def run_of(first, length):
    return [first + timedelta(at) for at in range(length)]


def skill(pairs, days, lead):
    own = reference = 0
    for day in (day for day in days if day in pairs):
        known = run_of(day - timedelta(lead + 120), 120)
        rate = fmean(pairs[each][1] for each in known if each in pairs)
        probability, outcome = pairs[day]
        own, reference = own + (probability - outcome) ** 2, reference + (rate - outcome) ** 2
    flared = any(pairs[day][1] for day in days if day in pairs)
    return f"{1 - own / reference:+z.2f}" if flared else "no flare"


def recounted(pairs, days, lead):
    """A row of the scorecard from "Flared" on, without the interval."""
    calls = [(pairs[day][0] >= 0.5, pairs[day][1]) for day in days if day in pairs]
    a, b, c, d = (calls.count(cell) for cell in ((1, 1), (1, 0), (0, 1), (0, 0)))
    chance = ((a + b) * (a + c) + (c + d) * (b + d)) / len(calls)
    ratios = (
        (a, a + c),
        (b, a + b),
        (a + d - chance, len(calls) - chance),
        (a * d - b * c, (a + c) * (b + d)),
    )
    first = days[0]
    year = run_of(start := first.replace(first.year - 1), (first - start).days)
    before = [day for day in year if day.month == first.month - 1]
    return [
        f"{a + c}/{len(calls)}",
        *(skill(pairs, each, lead) for each in (days, before, year)),
        *map(str, (a, c, b)),
        *(f"{top / bottom:z.2f}" if bottom else DASH for top, bottom in ratios),
    ]


def check_scorecard(page, series, days):
    found = {}
    for row in rows(page, "scorecard")[2:]:
        if len(row) == 1:
            event, _, lead = row[0].rstrip(")").split()
        elif "†" not in row[0]:
            found[row[0], event, int(lead)] = [*row[2:4], *row[5:]]
    assert found == {key: recounted(pairs, days, key[2]) for key, pairs in series.items()}


def check_said(cell, pairs, day):
    if day not in pairs:
        assert cell == ""
    else:
        assert float(cell.lstrip("<>")) == pytest.approx(100 * pairs[day][0], abs=1)
        assert (float(cell.lstrip("<>")) >= 50) == (pairs[day][0] >= 0.5)


def test_september_2017_of_the_published_methods(shared, tmp_path):
    file, days = shared / "data/leka2019/pairs.csv", run_of(date(2017, 9, 1), 30)
    page = written(tmp_path, file, "--summary", "--from", days[0], "--to", days[-1])
    series = read_pairs(file)
    check_scorecard(page, series, days)

    ranking = []
    for event in ("M1+", "C1+"):
        # Two methods forecast on four days only, and are ranked apart.
        rivals = {
            key[0]: pairs
            for key, pairs in series.items()
            if key[1] == event and len(pairs.keys() & days) > 4
        }
        common = set(days).intersection(*rivals.values())
        scores = sorted(
            (fmean((pairs[day][0] - pairs[day][1]) ** 2 for day in common), model)
            for model, pairs in rivals.items()
        )
        ranking += [[str(at), name, f"{each:.3f}"] for at, (each, name) in enumerate(scores, 1)]
        caption = f"{event} (day 1) {len(common)} of 30 days"
        assert caption in words(page, "ranking")
    assert [row[:3] for row in rows(page, "ranking")[: len(ranking)]] == ranking

    heading, *flares = rows(page, "flares")
    flared = {e: [day for day in days if series["NOAA", e, 1][day][1]] for e in ("M1+", "C1+")}
    largest = [[str(day), "M1+" if day in flared["M1+"] else "C1+"] for day in flared["C1+"]]
    assert [row[:2] for row in flares] == largest
    for day, _, event, *cells in flares:
        for model, cell in zip(heading[3:], cells, strict=True):
            check_said(cell, series.get((model, event, 1), {}), date.fromisoformat(day))
    for event, now in flared.items():
        before = sum(series["NOAA", event, 1][day][1] for day in run_of(date(2017, 8, 1), 31))
        told = f"{event} flare days: {len(now)} of 30, against {before} of 31 in the month before"
        assert told in words(page, "changes")


def test_may_2024_of_swpc(shared, sqlite_url, tmp_path):
    folder, days = shared / "data/swpc", run_of(date(2024, 5, 1), 31)
    # The climatology of the past twelve months reaches back into 2022.
    files = [
        folder / name
        for year in (2022, 2023, 2024)
        for name in (f"rsga/{year}_RSGA.tar.gz", f"dsd/{year}_DSD.txt")
    ]
    cli("import", *files, "--db", sqlite_url)
    period = ("--from", days[0], "--to", days[-1])
    page = written(tmp_path, "--db", sqlite_url, "--model", "swpc", "--summary", *period)
    series = {("swpc", *key[1:]): pairs for key, pairs in read_pairs(folder / "pairs.csv").items()}
    check_scorecard(page, series, days)

    lines = [line.split() for line in files[-1].read_text().splitlines()]
    daily = {date(*map(int, each[:3])): each[10:12] for each in lines if each[:2] == ["2024", "05"]}
    labels = {
        str(day): ", ".join(each for each in (f"{x} X", f"{m} M") if each[0] != "0")
        for day, (m, x) in daily.items()
    }
    flares = rows(page, "flares")[1:]
    assert {row[0]: row[1] for row in flares} == {day: text for day, text in labels.items() if text}
    for day, label, event, *cells in flares:
        assert event == ("X1+" if "X" in label else "M")
        for lead, cell in zip((1, 2, 3), cells, strict=True):
            check_said(cell, series["swpc", event, lead], date.fromisoformat(day))
    assert "X1+ flare days: 13 of 31, against 0 of 30 in the month before" in words(page, "changes")
