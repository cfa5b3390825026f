"""The chance of a flare in any window, from the flares that came before it and nothing else.

Flares beget flares. The rate in a window is taken from the mean activity of the time before it,
in which the last hours weigh most, and the chance is 1 - exp(-rate). Time that nobody observed
has no weight, so it is never taken as quiet. Sums are of whole numbers and reach back LOOK_BACK
at most, so a forecast is the same to the last bit however much of the record was read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from monitor.pairing.pairs import OVERLAPPING
from monitor.records.batches import Observations
from monitor.records.events import LETTER_FLUX, NO_REGION, Event
from monitor.settings.scoring import Rules
from monitor.verification.alerts.tuning import TUNING, Fit
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

Times = NDArray[np.datetime64]

CLASSES = ("C1+", "M1+", "X1+")
NOTICE = timedelta(hours=3)  # before a day-1 window opens, which is as far as a live list covers

_DAY = 86_400
_FAR = 1 << 40  # seconds from 1970, beyond any date
_B, _C, _M, _X = (LETTER_FLUX[letter] for letter in "BCMX")
_TUNED = TUNING.flare_history
_AGES = np.array(_TUNED.ages)
_SIZE_UNIT = 100  # of a C1 flare, so that sizes are whole numbers

# By the smallest flares that were listed. B flares tell of C flares, but add nothing on M or X.
FITS = {_B: _TUNED.from_b, _C: _TUNED.from_c, _M: _TUNED.from_m}
LOOK_BACK = timedelta(_TUNED.level_days + _AGES[-1] + 3)  # from the day when a forecast is made


@lru_cache
def class_of(event: str) -> str | None:
    """Which of CLASSES an event belongs to, whatever its window.

    >>> [class_of(event) for event in ("M", "C1+/12h", "M5+")]
    ['M1+', 'C1+', None]
    """
    name = str(Event(Event.parse(event).floor))
    return name if name in CLASSES else None


class Past(NamedTuple):
    """A row for each stretch between two _AGES, and a column for each cut-off."""

    observed: Floats  # days
    flares: Floats
    size: Floats

    @property
    def enough(self) -> Bools:
        return np.asarray(_weighted(self.observed, _AGES[1:] <= _TUNED.lately) >= _TUNED.least_days)

    def mean(self, amounts: Floats, weights: Floats) -> Floats:
        """For each observed day."""
        return _weighted(amounts, weights) / np.maximum(_weighted(self.observed, weights), 1e-300)

    def rate(self, event: str, fit: Fit, notice: float, days: float) -> Floats:
        """The rate in a window of so many `days`, which opens `notice` days after the cut-off."""
        weights = _weights(fit, notice, days)
        # Any flare foretells small ones, and large flares foretell large ones.
        activity = self.mean(self.flares if event == CLASSES[0] else self.size, weights)
        length = days * ((_TUNED.memories[0] + days) / (_TUNED.memories[0] + 1)) ** -fit.clustering
        return np.asarray(fit.scale * (activity + fit.spotless) ** fit.slope * length)


@lru_cache
def _weights(fit: Fit, notice: float, days: float) -> Floats:
    """Of each stretch between two _AGES."""
    weights = np.zeros(len(_AGES) - 1)
    for weight, memory in zip((fit.burst, fit.region, 1), _TUNED.memories, strict=True):
        left = _fading(np.array([notice, notice + days]), memory)
        weights += weight / memory * left * _fading(_AGES, memory)
    return weights


def _fading(ages: Floats, memory: float) -> Floats:
    """The mean of exp(-age / memory) between each age and the next."""
    return -np.diff(np.exp(-ages / memory)) * memory / np.diff(ages)


def _weighted(rows: Floats, weights: Floats | Bools) -> Floats:
    """Row by row, since a matrix product rounds in a way that depends on the matrix's shape."""
    return np.asarray((rows * weights[:, None]).cumsum(axis=0)[-1])


@dataclass(frozen=True)
class Activity:
    """What was observed from one flux up. Times are in seconds."""

    floor: int
    edges: Ints  # of periods, each of which was listed throughout or not at all
    listed: Ints  # the seconds that were listed before each edge
    times: Ints  # at which each listed flare ended, and so its size was known
    flux: Ints
    days: Ints  # the start of each day that has counts and no list
    counts: Ints  # their C, M and X flares

    @classmethod
    def of(cls, seen: Observations, rules: Rules, floor: int, until: int) -> Self:
        """Each moment is taken from the first source that lists it."""
        coverage = seen.coverage.filter((pl.col("ceiling") > floor).fill_null(True))
        excluded = np.array(rules.exclusions, "datetime64[s]").reshape(-1, 2).astype(np.int64).T
        opens, closes = _seconds(coverage["start"]), _seconds(coverage["end"])
        edges = np.unique(np.concatenate([opens, closes, *excluded, [-_FAR, until, _FAR]]))
        barred = _inside(edges, *excluded) | (edges >= until)

        flares = seen.flares.with_columns(time=pl.max_horizontal("start", "peak", "end"))
        flares = flares.filter(pl.col("flux") >= floor, pl.col("time").dt.epoch("s") <= until)
        began = np.searchsorted(edges, _seconds(flares["start"]), side="right") - 1
        taken, counted = barred.copy(), np.zeros(len(flares), dtype=np.bool_)
        complete, reaches = coverage["complete"].to_numpy(), (coverage["floor"] <= floor).to_numpy()
        for source in filter(seen.listing_sources.__contains__, rules.flare_sources):
            own = (coverage["source"] == source).to_numpy()
            lists = ~taken & _inside(edges, opens[own & reaches], closes[own & reaches])
            lists &= ~_inside(edges, opens[own & ~complete], closes[own & ~complete])
            counted |= (flares["source"] == source).to_numpy() & lists[began]
            taken |= lists
        listed = _running(np.diff(edges) * (taken & ~barred)[:-1])
        flares = flares.filter(counted).select("flux", "time").sort("time")
        times, flux = _seconds(flares["time"]), flares["flux"].to_numpy()

        letters = [letter.lower() for letter in "CMX" if LETTER_FLUX[letter] >= floor]
        place = pl.col("source").replace_strict(
            {source: place for place, source in enumerate(rules.flare_sources)}, default=None
        )
        counts = seen.daily_counts if floor >= _C else seen.daily_counts.clear()
        counts = counts.with_columns(place=place).drop_nulls(["place", *letters])
        counts = counts.sort("day", "place").unique("day", keep="first", maintain_order=True)
        days, by_class = _seconds(counts["day"]), np.zeros((len(counts), 3), dtype=np.int64)
        by_class[:, -len(letters) :] = counts[letters].to_numpy()
        spoken_for = _running(np.diff(edges) * taken[:-1])
        free = _up_to(days + _DAY, edges, spoken_for) == _up_to(days, edges, spoken_for)
        return cls(floor, edges, listed, times, flux, days[free], by_class[free])

    @cached_property
    def midnights(self) -> Ints:
        """Of every day from the first that was observed to the last."""
        listed = np.diff(self.listed) > 0
        ends = np.concatenate([self.edges[:-1][listed], self.edges[1:][listed], self.days]) // _DAY
        return np.arange(ends.min(), ends.max() + 1) * _DAY if len(ends) else ends

    def before(self, cut_offs: Ints) -> Past:
        moments = cut_offs - (_AGES[:, None] * _DAY).astype(np.int64)
        totals = self._listed_by(moments, [np.ones_like(self.flux), _size(self.flux)])
        moments = np.minimum(moments, _published(cut_offs))
        sizes = self.counts @ _size(np.array([_C, _M, _X]) * _TUNED.counted_size)
        totals += self._counted_by(moments, [self.counts.sum(axis=1), sizes])
        observed, flares, size = -np.diff(totals, axis=1) / _DAY
        # An active Sun hides B flares, so their number says little unless size is counted too.
        return Past(observed, flares if self.floor >= _C else size / _SIZE_UNIT, size / _SIZE_UNIT)

    def flared(self, midnights: Ints) -> tuple[Bools, Bools]:
        """Whether each day was observed whole, and for each of CLASSES whether it had a flare."""
        ends = np.array([midnights, midnights + _DAY])
        totals = self._listed_by(ends, [self.flux >= floor for floor in (_C, _M, _X)])
        totals += self._counted_by(ends, [self.counts[:, each:].sum(axis=1) for each in range(3)])
        observed, *flares = totals[:, 1] - totals[:, 0]
        return observed == _DAY, np.array(flares) > 0

    def _listed_by(self, moments: Ints, amounts: Sequence[Ints | Bools]) -> Ints:
        """The seconds listed by each moment, and _DAY times each sum over the flares."""
        known = np.searchsorted(self.times, moments)
        sums = (_running(amount)[known] * _DAY for amount in amounts)
        return np.array([_up_to(moments, self.edges, self.listed), *sums])

    def _counted_by(self, moments: Ints, amounts: Sequence[Ints]) -> Ints:
        """The same for the days with counts, whose flares are spread evenly over the day."""
        over = np.searchsorted(self.days + _DAY, moments, side="right")
        into_next = np.maximum(moments - np.append(self.days, _FAR)[over], 0)
        return np.array(
            [
                _running(amount)[over] * _DAY + np.append(amount, 0)[over] * into_next
                for amount in (np.ones_like(self.days), *amounts)
            ]
        )


def _published(moments: Ints) -> Ints:
    """The end of the last day whose counts were out. SWPC issues them at about 02:30."""
    return (moments - NOTICE.seconds) // _DAY * _DAY


def _size(flux: Ints | Floats) -> Ints:
    return np.rint((np.minimum(flux, _X) / _C) ** _TUNED.size_power * _SIZE_UNIT).astype(np.int64)


def _running(amounts: Ints | Bools) -> Ints:
    return np.append(0, np.cumsum(amounts, dtype=np.int64))


def _inside(times: Ints, opens: Ints, closes: Ints) -> Bools:
    opened, closed = (np.searchsorted(np.sort(ends), times, "right") for ends in (opens, closes))
    return np.asarray(opened > closed)


def _up_to(moments: Ints, edges: Ints, running: Ints) -> Ints:
    """A `running` total of seconds, which between two edges grows with time or not at all."""
    last = np.searchsorted(edges, moments, side="right") - 1
    return np.minimum(running[last] + moments - edges[last], running[last + 1])


def _seconds(times: pl.Series | Times | datetime) -> Ints:
    return np.asarray(times).astype("datetime64[s]").astype(np.int64)


@dataclass(frozen=True)
class FlareHistory:
    activities: dict[int, Activity]  # by the floors of FITS
    _known: dict[tuple[int, int], tuple[Ints, Floats]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, seen: Observations, rules: Rules, until: datetime = datetime.max) -> Self:
        """`seen` reaches LOOK_BACK before the forecasts wanted. Nothing after `until` is used."""
        if seen.coverage.is_empty() and seen.daily_counts.is_empty():
            return cls({})
        end = int(_seconds(until))
        return cls({floor: Activity.of(seen, rules, floor, end) for floor in FITS})

    @classmethod
    def at(cls, seen: Observations, rules: Rules, moment: datetime) -> Self:
        """For a forecast made at the moment. A live list's last hours count, though unsettled."""
        fresh = pl.col("complete") | (pl.col("end") > moment - 2 * NOTICE)
        return cls.of(
            replace(seen, coverage=seen.coverage.with_columns(complete=fresh)), rules, moment
        )

    def __bool__(self) -> bool:
        return bool(self.activities and len(self.activities[_M].midnights))

    def chance(self, event: Event, starts: Times, lead: int = 1) -> Floats:
        """For windows that open at `starts`. NaN where too little was observed before one.

        It uses what was known NOTICE before a window opens, and a day earlier for each further
        lead. Lead 0 uses all that was known when the window opened.
        """
        rates = self._class_rates(_seconds(starts) - _notice(lead), lead, event.hours)
        rate = _from_flux_up(event.floor, rates)
        if event.ceiling:
            rate = rate - _TUNED.alone * _from_flux_up(event.ceiling, rates)
        return np.minimum(-np.expm1(-rate), _TUNED.surest)

    def ticks(self, event: Event, starts: Times, lead: int = 1) -> Ints:
        """The same in ticks, and -1 for none."""
        if not self:
            return np.full(len(starts), -1)
        chances = np.rint(self.chance(event, starts, lead) * TICKS)
        return np.where(np.isnan(chances), -1, chances).astype(np.int64)

    def _class_rates(self, cut_offs: Ints, lead: int, hours: int) -> Floats:
        """Each is worked out once, since every class, contest and panel asks for the same days."""
        known, rates = self._known.get((lead, hours), (cut_offs[:0], np.empty((len(CLASSES), 0))))
        if len(new := np.setdiff1d(cut_offs, known)):
            more = self._rates(new, _notice(lead) / _DAY, hours / 24) * self._level(new)
            for larger in (1, 2):
                most = _TUNED.most_of_class_below * more[larger - 1]
                more[larger] = np.minimum(more[larger], most)
            known, order = np.unique(np.append(known, new), return_index=True)
            rates = np.hstack([rates, more])[:, order]
            self._known[lead, hours] = known, rates
        return rates.take(np.searchsorted(known, cut_offs), axis=1)

    def _rates(self, cut_offs: Ints, notice: float, days: float) -> Floats:
        """A row for each of CLASSES. Small flares are used unless seldom listed of late."""
        faint, small, large = (activity.before(cut_offs) for activity in self.activities.values())
        recent = _fading(_AGES, _TUNED.memories[1])
        listed = _weighted(small.observed, recent) >= _weighted(large.observed, recent) / 10

        def by(floor: int, past: Past, usable: Bools) -> Floats:
            if not usable.any():
                return np.full((len(CLASSES), len(cut_offs)), np.nan)
            fits = zip(CLASSES, FITS[floor], strict=True)
            return np.where(usable, [past.rate(*each, notice, days) for each in fits], np.nan)

        by_large, by_small = by(_M, large, large.enough), by(_C, small, small.enough & listed)
        rates = np.where(np.isnan(by_small), by_large, by_small)
        # A list of M flares knows the last hours, which the daily counts beside it do not.
        fresher = large.observed[0] > small.observed[0]
        rates[1:] = np.where(fresher, np.sqrt(rates * by_large), rates)[1:]
        listed = _weighted(faint.observed, recent) >= _weighted(large.observed, recent) / 2
        if (usable := faint.enough & listed).any():
            rates[0] = np.where(usable, faint.rate(CLASSES[0], FITS[_B][0], notice, days), rates[0])
        return rates

    def _level(self, cut_offs: Ints) -> Floats:
        """What each class's rate is multiplied by: the flare days that came, to those expected."""
        midnights, running = self._record
        over = np.searchsorted(midnights, _published(cut_offs))
        first = np.searchsorted(midnights + _DAY, cut_offs - _TUNED.level_days * _DAY, side="right")
        days, came, expected = (running[..., over] - running[..., first]) / TICKS
        shares = (np.array([came, expected]) + _TUNED.level_caution) / (
            days + 2 * _TUNED.level_caution
        )
        return np.asarray(np.divide(*np.log1p(-shares)))

    @cached_property
    def _record(self) -> tuple[Ints, Ints]:
        """Each day, and running totals in ticks: of days judged, flare days, and those expected."""
        small, large = self.activities[_C], self.activities[_M]
        midnights = large.midnights
        rates = self._rates(midnights - _notice(1), _notice(1) / _DAY, 1)
        (whole_c, with_c), (whole, flared) = small.flared(midnights), large.flared(midnights)
        judged = np.array([whole_c, whole, whole]) & ~np.isnan(rates)
        expected = np.rint(-np.expm1(-np.nan_to_num(rates)) * TICKS).astype(np.int64)
        came = np.array([with_c[0], *flared[1:]]) * TICKS
        terms = np.array([np.full_like(came, TICKS), came, expected]) * judged
        return midnights, np.pad(terms.cumsum(axis=-1), [(0, 0), (0, 0), (1, 0)])


class Sun(NamedTuple):
    """What was observed, and what it foretells."""

    seen: Observations
    history: FlareHistory

    @classmethod
    def of(cls, seen: Observations, rules: Rules) -> Self:
        return cls(seen, FlareHistory.of(seen, rules))


def _notice(lead: int) -> int:
    """Seconds from the cut-off to the window's opening."""
    return NOTICE.seconds + (lead - 1) * _DAY if lead else 0


def _from_flux_up(flux: int, rates: Floats) -> Floats:
    """Between and beyond the classes, the rate is a power of the flux."""
    decades = np.log10(flux / _C)
    below = int(np.clip(decades, 0, 1))
    return np.asarray(rates[below] * (rates[below + 1] / rates[below]) ** (decades - below))


def with_flare_history(windows: pl.DataFrame, history: FlareHistory) -> pl.DataFrame:
    """Add `flare_history`, in ticks, for each row's `event`, `lead`, `date` and `opens`.

    It is null for a `region` or an overlapping window, and where too little was observed.
    """
    if not history:
        return windows.with_columns(flare_history=pl.lit(None, pl.Int64))
    ticks = np.full(len(windows), -1)
    start = pl.col("date").cast(pl.Int64) * _DAY + pl.col("opens") * 60
    wanted = pl.col("region") == NO_REGION
    if "reason" in windows:
        wanted &= pl.col("reason").ne_missing(OVERLAPPING)
    rows = windows.select("event", "lead", start=start, wanted=wanted).with_row_index()
    for (event, lead), own in rows.filter("wanted").group_by("event", "lead"):
        starts, each = np.unique(own["start"].to_numpy(), return_inverse=True)
        found = history.ticks(Event.parse(event), starts.astype("datetime64[s]"), lead)
        ticks[own["index"].to_numpy()] = found[each]
    return windows.with_columns(flare_history=pl.Series(ticks).replace(-1, None))
