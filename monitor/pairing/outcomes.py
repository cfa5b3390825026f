"""What happened in a forecast's window, according to the first source that covers all of it."""

import numpy as np
import polars as pl

from monitor.records.batches import Observations
from monitor.records.events import LETTER_FLUX, NO_REGION, Event
from monitor.settings.scoring import Rules
from monitor.verification.scores.counts import Bools, Ints

# Beside the outcomes 0 and 1:
UNCOVERED = -1
UNLOCATED = -2  # a region's window holds a qualifying flare that no region is named for

_HOUR, _DAY = 3_600, 86_400
_FAR = 1 << 40  # more seconds than any two dates lie apart


def outcomes(windows: pl.DataFrame, event: Event, seen: Observations, rules: Rules) -> Ints:
    """One outcome for each row's `valid_from` and `region`."""
    starts, regions = _seconds(windows["valid_from"]), windows["region"].cast(pl.Int64).to_numpy()
    result = np.full(len(windows), UNCOVERED)
    listing, counting = seen.listing_sources, seen.counting_sources
    for source in rules.flare_sources:
        if (result != UNCOVERED).all():
            break
        if source in listing:
            coverage, flares = (rows.filter(source=source) for rows in (seen.coverage, seen.flares))
            time = pl.coalesce(rules.flare_time, "start")
            found = _from_flares(starts, regions, event, coverage, flares.with_columns(time=time))
            result = np.where(result == UNCOVERED, found, result)
        if source in counting and rules.flare_time == "start":  # which is how the counts are made
            counts = seen.daily_counts.filter(source=source)
            undecided = (result == UNCOVERED) & (regions == NO_REGION)
            result = np.where(undecided, _from_counts(starts, event, counts), result)
    return result


def _from_flares(
    starts: Ints, regions: Ints, event: Event, coverage: pl.DataFrame, flares: pl.DataFrame
) -> Ints:
    ends, on_disk = starts + event.hours * _HOUR, regions == NO_REGION
    flux, ceiling = pl.col("flux"), pl.col("ceiling")
    coverage = coverage.filter(ceiling.is_null() | (ceiling > event.floor))
    counting = flares.filter(flux >= event.floor)
    if event.ceiling:
        coverage = coverage.filter(pl.col("floor") < event.ceiling)
        counting = counting.filter(flux < event.ceiling)

    # Every listing reaches up to the largest flares, so time that is covered at the event's floor
    # is covered above it too. But each class may come from a different listing, and a window is
    # undecided if any of those is incomplete.
    covered = _covered(starts, ends, coverage.filter(pl.col("floor") <= event.floor))
    covered &= ~_overlapped(starts, ends, coverage.filter(~pl.col("complete")))
    covered &= on_disk | ~_overlapped(starts, ends, coverage.filter(~pl.col("names_regions")))
    whole_days = (starts % _DAY == 0) & (ends % _DAY == 0)
    covered &= whole_days | ~_overlapped(starts, ends, coverage.filter(~pl.col("gives_times")))

    flared, unlocated = _held(starts, ends, regions, counting)
    if event.undecided_flux:  # a flare given as a bare letter, which may or may not count
        own, anyones = _held(starts, ends, regions, flares.filter(flux == event.undecided_flux))
        covered &= flared | ~(own | anyones)
    return np.where(covered, np.where(unlocated, UNLOCATED, flared), UNCOVERED)


def _held(starts: Ints, ends: Ints, regions: Ints, flares: pl.DataFrame) -> tuple[Bools, Bools]:
    """Whether each window holds a flare of its own; and, for a region, one that has no region."""
    times, places = _seconds(flares["time"]), flares["region"].to_numpy()
    on_disk = regions == NO_REGION
    # Each region's times are moved far from every other's, so that one sorted search serves all.
    in_region = _any_in(places * _FAR + times, regions * _FAR + starts, regions * _FAR + ends)
    own = np.where(on_disk, _any_in(times, starts, ends), in_region)
    return own, ~on_disk & _any_in(times[places == NO_REGION], starts, ends)


def _from_counts(starts: Ints, event: Event, counts: pl.DataFrame) -> Ints:
    letters = [letter for letter in "CMX" if LETTER_FLUX[letter] >= event.floor]
    if event.hours % 24 or event.floor not in (LETTER_FLUX[letter] for letter in letters):
        return np.full(len(starts), UNCOVERED)
    columns = [letter.lower() for letter in (letters[:1] if event.class_only else letters)]
    known = counts.drop_nulls(columns)
    ends, days = starts + event.hours * _HOUR, _seconds(known["day"])
    whole = (starts % _DAY == 0) & (_count_in(days, starts, ends) == event.hours // 24)
    flared = _seconds(known.filter(pl.sum_horizontal(columns) > 0)["day"])
    return np.where(whole, _any_in(flared, starts, ends), UNCOVERED)


def _covered(starts: Ints, ends: Ints, coverage: pl.DataFrame) -> Bools:
    """Whether each window lies inside one unbroken run of a source's coverage."""
    opens, closes = np.sort(_seconds(coverage["start"])), np.sort(_seconds(coverage["end"]))
    opens, closes = np.setdiff1d(opens, closes), np.setdiff1d(closes, opens)
    run_end = np.concatenate([[-_FAR], closes])[np.searchsorted(opens, starts, side="right")]
    return np.asarray(ends <= run_end)


def _overlapped(starts: Ints, ends: Ints, periods: pl.DataFrame) -> Bools:
    """Whether any of the periods shares some time with each window."""
    opened = np.searchsorted(np.sort(_seconds(periods["start"])), ends)
    closed = np.searchsorted(np.sort(_seconds(periods["end"])), starts, side="right")
    return np.asarray(opened > closed)


def _any_in(times: Ints, starts: Ints, ends: Ints) -> Bools:
    return _count_in(times, starts, ends) > 0


def _count_in(times: Ints, starts: Ints, ends: Ints) -> Ints:
    ordered = np.sort(times)
    return np.searchsorted(ordered, ends) - np.searchsorted(ordered, starts)


def _seconds(times: pl.Series) -> Ints:
    return times.to_numpy().astype("datetime64[s]").astype(np.int64)
