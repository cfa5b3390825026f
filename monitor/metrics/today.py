"""The metrics of today's forecasts and flares. Regions are left out, since they come and go."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, time

from prometheus_client import Metric

from monitor.metrics.families import gauge, series_labels
from monitor.records.events import LETTER_FLUX, class_name
from monitor.today.outlooks import Today


def today_metrics(today: Today) -> Iterator[Metric]:
    lines = [(series_labels(line.key), line) for line in today.current.values()]
    top = today.next_24h.outlooks if today.next_24h else ()
    yield gauge(
        "flare_next_24h_probability",
        "The consensus's chance of a flare in the 24 hours from now.",
        (({"event": each.event}, each.blend.probability) for each in top if each.blend),
    )
    yield gauge(
        "flare_forecast_probability",
        "The series' current forecast: of today at lead 1, and of tomorrow at lead 2.",
        ((labels, line.forecast.probability) for labels, line in lines),
    )
    yield gauge(
        "flare_forecast_corrected",
        "That forecast after a correction that has proved itself out of sample.",
        ((labels, line.corrected) for labels, line in lines),
    )
    yield gauge(
        "flare_forecast_missing",
        "Present while the series has not issued its current forecast.",
        ((series_labels(status.view.key), 1) for status in today.missing),
    )
    yield gauge(
        "flare_consensus_weight",
        "The model's weight in the current consensus, if it has any.",
        (
            ({**labels, "model": member.model}, member.weight or None)
            for labels, line in lines
            for member in line.forecast.members
        ),
    )
    listed, midnight = today.issued.flares, datetime.combine(today.now, time())
    counts = Counter(class_name(flare.flux)[0] for flare in listed.on(midnight.date()))
    yield gauge(
        "flare_flares_today",
        "The flares of a class listed since midnight UTC. Absent where nothing is known.",
        (
            ({"class": letter}, counts[letter])
            for letter in "CMX"
            if counts[letter] or listed.listed_until(midnight, LETTER_FLUX[letter])
        ),
    )
