"""A series' usual place: a straight line, in log-odds, from a level that follows the Sun.

Log-odds are whole numbers of 1/UNIT, held as floats so that matrix products are quick. Their sums
stay below 2**53, so they are exact in any order. A window of days is LEAD_IN days and then a BLOCK,
and the line is learned from its first LEARNED_DAYS.
"""

from typing import NamedTuple, Self

import numpy as np

from monitor.verification.alerts.tuning import TUNING
from monitor.verification.scores.counts import TICKS, Bools, Floats, Ints

_TUNED = TUNING.peers
UNIT = 256
LEARNED_DAYS, BLOCK = _TUNED.learned_days, _TUNED.block
LEAD_IN = LEARNED_DAYS + _TUNED.gap
NOW = slice(LEAD_IN - 1, None)  # the block and the day before it
STEP = _TUNED.step * UNIT

_WEEKS = LEARNED_DAYS // 7
_RECENT_WEEKS = 2 * (_TUNED.longest_warning - _TUNED.gap + 1) // 7
_SPELLS = np.array(
    [
        (np.arange(_WEEKS) >= first) & (np.arange(_WEEKS) < after)
        for first in range(1, _WEEKS)
        for after in range(first + 2, _WEEKS + 1)
    ],
    dtype=np.float64,
)


def log_odds(ticks: Ints, end_of_scale: float = _TUNED.end_of_scale) -> Floats:
    """It is 0 where there is no forecast."""
    p = np.clip(ticks / TICKS, end_of_scale, 1 - end_of_scale)
    return np.where(ticks >= 0, np.rint(np.log(p / (1 - p)) * UNIT), 0)


def total(first: Floats, second: Floats | Bools) -> Floats:
    return np.asarray(np.vecdot(first, second)[..., None])


class Watched(NamedTuple):
    """A row for each series that is weighed."""

    ticks: Ints
    log_odds: Floats
    learnable: Bools  # of LEARNED_DAYS
    judged: Bools  # of NOW

    @classmethod
    def of(cls, ticks: Ints, afresh: Bools, end_of_scale: float = _TUNED.end_of_scale) -> Self:
        """A mended series learns only from the days since, and so has no place for a while."""
        issued = ticks >= 0
        mended_later = np.logical_or.accumulate(afresh[:, LEAD_IN - 1 : 0 : -1], axis=1)[:, ::-1]
        learnable, judged = (issued[:, : LEAD_IN - 1] & ~mended_later), issued[:, NOW].copy()
        judged[:, 1:] &= ~np.logical_or.accumulate(afresh[:, LEAD_IN:], axis=1)
        return cls(ticks, log_odds(ticks, end_of_scale), learnable[:, :LEARNED_DAYS], judged)

    @property
    def graded(self) -> Bools:
        return (self.ticks > 0) & (self.ticks < TICKS)

    @property
    def learned(self) -> Bools:
        return self.learnable & self.graded[:, :LEARNED_DAYS]

    def extreme(self, sign: int) -> Floats:
        """The highest log-odds that each has been seen to say or, with `sign` -1, the lowest."""
        past = sign * self.log_odds[:, :LEARNED_DAYS]
        return np.asarray(sign * past.max(1, where=self.learned, initial=-TICKS, keepdims=True))

    def said(self, usual: Floats, known: Bools) -> tuple[Floats, Bools]:
        """The log-odds of NOW, and which of them count, given a row of lines for each yardstick.

        Many models say 0% whenever they see no active region, and a fault in their odds leaves
        that unchanged. So 0% stands for what was usual on such days, and counts only when far more
        is usual; and likewise 100%. The most extreme other forecast is one more such day.
        """
        said, counted = self.log_odds[:, NOW], self.graded[:, NOW]
        for end, sign in ((0, -1), (TICKS, 1)):
            at_end = self.ticks == end
            if at_end[:, NOW].any():
                cases = at_end[:, :LEARNED_DAYS] & self.learnable & known[..., :LEARNED_DAYS]
                past = total(usual[..., :LEARNED_DAYS], cases).sum(axis=0) + self.extreme(sign)
                meant = np.rint(past / (cases.sum(axis=(0, 2))[:, None] + 1))
                surprising = at_end[:, NOW] & (sign * (meant - usual[..., NOW]) > STEP).all(axis=0)
                said, counted = np.where(surprising, meant, said), counted | surprising
        return said, counted


class Evidence(NamedTuple):
    """The last two axes are series and day of the block."""

    scores: Floats  # log-likelihood ratios, in 1/UNIT, of a step upwards and of one downwards
    departure: Floats  # from the usual place; 0 unless counted
    counted: Bools
    usual: Floats  # NaN where it is not known

    @classmethod
    def none(cls, series: int) -> Self:
        shape = (series, BLOCK)
        nowhere = np.zeros(shape, dtype=np.bool_)
        return cls(np.zeros((2, *shape)), np.zeros(shape), nowhere, np.full(shape, np.nan))


class Line(NamedTuple):
    """The last two axes are series and day."""

    learned: Bools  # the days that it rests on
    level: Floats  # from its mean on those days
    variance: Floats  # of the level
    usual: Floats
    error: Floats  # of LEARNED_DAYS; 0 unless learned from

    @classmethod
    def fit(cls, said: Floats, level: Floats, learned: Bools, resting: float) -> Self:
        """`resting` is added to the variance and covariance, which draws the slope towards 1."""
        said, resting = said[:, :LEARNED_DAYS], resting * UNIT**2
        line = cls._through(said, level, learned, resting)
        elsewhere = line._elsewhere()
        return cls._through(said, level, learned & ~elsewhere, resting) if elsewhere.any() else line

    @classmethod
    def _through(cls, said: Floats, level: Floats, learned: Bools, resting: float) -> Self:
        counted = learned.astype(np.float64)
        share = 1 / np.maximum(total(counted, counted), 1)
        centre = np.rint(total(said, counted) * share)
        level = level - np.rint(total(level[..., :LEARNED_DAYS], counted) * share)
        past = level[..., :LEARNED_DAYS] * counted
        variance = total(past, past) * share + resting
        covariance = (total(past, said) - centre * total(past, counted)) * share + resting
        usual = np.rint(centre + covariance / variance * level)
        return cls(learned, level, variance, usual, (said - usual[..., :LEARNED_DAYS]) * counted)

    @property
    def days(self) -> Ints:
        return np.asarray(self.learned.sum(axis=-1, keepdims=True))

    def scatter(self, errors: Floats) -> Floats:
        """Their variance, which is taken to be larger while the record is short."""
        share = 1 / np.maximum(self.days, 1)
        return np.asarray((total(errors, errors) + 1) * share * (1 + _TUNED.doubt * share))

    def persistence(self, most: float) -> Floats:
        """The share of a day's departure that usually remains the next day."""
        kept = total(self.error[..., 1:], self.error[..., :-1])
        return np.clip(kept / (total(self.error, self.error) + 1), 0, most)

    def _elsewhere(self) -> Bools:
        """The days that a series spent in another place than its usual one.

        A line through two places fits neither, and would raise a second warning for one step. So
        the spell of weeks that stands out most is sought. If it stands far from the rest, only one
        of the two is usual: the one that the series has held for most of the recent weeks. A new
        place thus becomes usual just after its warning lapses.
        """
        weekly = _weekly(self.error)
        # Most series have no spell whose errors add up to enough, and the search is slow.
        sought = np.ptp(weekly.cumsum(axis=-1), axis=-1) > _TUNED.apart * UNIT * _TUNED.least_spell
        elsewhere = np.zeros_like(self.learned)
        if sought.any():
            elsewhere[sought] = Line._make(each[sought] for each in self)._unusual_spell()
        return elsewhere

    def _unusual_spell(self) -> Bools:
        terms = np.array([self.learned, self.error, self.level[..., :LEARNED_DAYS] * self.learned])
        weekly, days = _weekly(terms), np.maximum(self.days, 1)
        inside, step, along = weekly @ _SPELLS.T
        # Part of a step has gone into the line, the more so if the level differed in the spell.
        worth = inside * (1 - inside / days) - along**2 / (days * self.variance)
        explained = step**2 / np.maximum(worth, _TUNED.least_spell)
        best = explained.argmax(axis=-1, keepdims=True)
        explained, step = (np.take_along_axis(each, best, axis=-1) for each in (explained, step))
        spread = np.sqrt(np.maximum(total(self.error, self.error) - explained, 0) / days)
        far = np.maximum(_TUNED.apart * UNIT, _TUNED.apart_in_spreads * spread)
        spell = _SPELLS[best[..., 0]] > 0
        usual = spell == (spell[..., -_RECENT_WEEKS:].mean(axis=-1, keepdims=True) > 0.5)
        apart = (explained > far * abs(step)) & (total(weekly[0], usual) >= _TUNED.min_forecasts)
        return np.asarray((apart & ~usual).repeat(7, axis=-1))


def _weekly(days: Floats) -> Floats:
    return np.asarray(days.reshape(*days.shape[:-1], _WEEKS, 7) @ np.ones(7))
