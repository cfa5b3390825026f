"""What an operator asks of the alerts, and every constant that was tuned, with its reason.

Stored results carry a fingerprint of TUNING, so a change to any value here rebuilds them.
docs/alerts.md and docs/advice.md name the benchmarks by which the values were chosen.
"""

from typing import Literal, NamedTuple

Sensitivity = Literal["low", "normal", "high"]


class Policy(NamedTuple):
    tolerance: float = 1.5  # odds may be off by this factor before it counts against a model
    sensitivity: Sensitivity = "normal"


class Record(NamedTuple):
    window: int = 365  # scored days over which evidence may gather
    min_days: int = 30  # scored days that a verdict takes
    max_silence: int = 90  # calendar days without a pair, after which the record starts afresh
    # Sound models stay for months at the ends of the scale, so only these values can be stuck.
    stuck_between: tuple[float, float] = (0.05, 0.95)


class Clustering(NamedTuple):
    far: tuple[int, ...] = (6, 12, 18, 24)  # scored days apart at which surprises are unrelated
    bias_days: int = 90  # scored days whose bias corrects a day's probabilities
    run_days: int = 3  # the latest of them are left out, or a run of surprises would correct itself
    # A short or flareless record is pulled towards the usual correlations, which count for as
    # much as `prior` complete surprises.
    prior: float = 2.0
    usual_next_day: float = 0.3
    usual_same_day: float = 0.15
    caution: float = 0.3  # a margin that fades over the first year, while the estimate is rough
    # Clustering makes extreme counts likelier than the wider variance alone implies. Multiplying
    # each correlation by this keeps false alarms about as rare for clustered series as for others.
    tail_weight: float = 1.2
    max_correlation: float = 0.95  # keeps the inflation finite


class Levels(NamedTuple):
    """For each sensitivity, the log-likelihood ratio at which `unreliable` fires."""

    low: float = 4.0
    normal: float = 3.25  # a reliable series raises about three alerts a century
    high: float = 2.8


class Unreliable(NamedTuple):
    levels: Levels = Levels()
    tuned_tolerance: float = 1.5  # at which the levels were set
    step: float = 2.0  # the faults sought have odds off by this factor beyond the tolerance
    lost: float = 0.6  # lost skill puts the truth this share of the way to the base rate
    end_of_scale: float = 0.01  # many forecasters have nothing surer to say than 1% or 99%
    most_from_one: float = 2.6  # a pair's score is below every level: one miss raises no alert
    # An alert ends when its evidence fades below this share of the firing level, as most false
    # alarms do within weeks. A lower share applies once a fault has lasted for the whole window.
    faded: float = 0.55
    faded_late: float = 0.15
    # It also ends when a fault is shown to be over. Faults of all these sizes are tried, so that
    # a gross one is forgiven as soon as a mild one.
    fault_sizes: tuple[float, ...] = (2.25, 4.5, 9.0, 27.0)  # in odds, at the tuned tolerance
    mostly_lost: float = 0.9
    recovered: float = 6.0  # the log-likelihood ratio at which a fault counts as over
    probation: int = 45  # scored days since then, so that one lucky spell cannot pass for a fix


class Drifting(NamedTuple):
    confidence: float = 0.9  # of the best threshold's interval
    reach: float = 5.0  # in log-odds: forecasts further than this from the middle count as this far
    bins: tuple[float, float, int] = (-8, 8, 21)  # the end edges in log-odds, and how many
    slope_spread: float = 0.28  # how far the slope is thought to lie from 1 before any flare
    min_count: int = 2  # events, and non-events, that it takes to place the best threshold
    # The alert fires and ends at these z-scores for the best threshold lying beyond the tolerance.
    fires: float = 1.85
    ends: float = 1.3
    # Bad luck moves the best threshold too, so it also takes this much evidence of a fault.
    fault_evidence: float = 1.2
    cuts: tuple[float, ...] = (0.05, 0.2, 0.5, 0.8)  # an alert cites all, or one side of a cut
    least_chance: float = 0.001  # keeps the evidence against forecasts of 0 and 1 finite


class Trust(NamedTuple):
    gross_fault: float = 4.0  # in odds, either way: a series is proven once this is ruled out
    confidence: float = 0.95  # of the interval of the bias
    rotation: int = 27  # scored days whose mean stands for a climatology
    quarter: int = 90  # scored days: the shorter of the two spans that may show skill
    shown: float = 2.0  # the z-score that shows skill
    lapsed: float = 1.0  # lower, so that the answer does not flicker
    telling: int = 10  # events, and non-events, with which a quarter can show that skill has gone
    trifle: float = 0.15  # departures smaller than this, in log-odds, count for little


class Peers(NamedTuple):
    """The early warning. Steps and spreads are in log-odds, and evidence in log-likelihood."""

    learned_days: int = 266  # from which a usual place is learned
    gap: int = 14  # days between those and the block, so that a new step is not learned
    block: int = 28  # days for which one usual place is used
    min_forecasts: int = 40  # the fewest from which a usual place is learned
    most_peers: int = 32  # keeps the work linear in a large group
    end_of_scale: float = 0.002  # differences beyond this matter to nobody
    likeness: tuple[float, float] = (0.1, 0.97)  # bounds that keep a peer's weight finite
    close: float = 0.35  # a panel is close if it has the weight of one peer with this correlation
    # Two models are twins if the share of their daily moves that they do not have in common is
    # this small beside that of a usual pair, or is as small as rounding would leave in a copy.
    twin: float = 0.35
    copy: float = 0.02
    least_moves: int = 20  # that it takes to tell
    # A spell counts as another place if it lies this far from the rest, and this many spreads.
    apart: float = 0.8
    apart_in_spreads: float = 2.0
    least_spell: int = 28  # forecasts: a shorter spell must lie further away
    # Added to each variance and covariance, so that models whose forecasts hardly move are taken
    # to move together.
    resting: float = 0.1
    least_spread: float = 0.3
    doubt: int = 50  # a record of this many forecasts has its variance doubled; a longer one, less
    most_persistence: float = 0.6  # any more, and a step would be excused as a run
    tilt: float = 0.6  # the spread varies with activity, and this share of that is assumed to hold
    step: float = 1.5  # the step sought is 4.5 times in odds,
    step_in_spreads: float = 2.0  # or this many spreads where that is more
    most_a_day: float = 2.5  # less than it takes to warn, so that one odd forecast never does
    lone_witness: float = 0.5  # the share of the evidence that counts when the panels disagree
    storm: float = 0.1  # flare history is in a storm if under this share of days were as active
    warns: float = 3.75  # the evidence at which a warning begins
    most_held: float = 8.0  # caps the evidence, so that a warning ends soon after a return
    most_remembered: float = 60.0  # it takes about a month in the old place to forget a step
    least_factor: float = 1.5  # in odds: a smaller step is not worth a warning
    longest_warning: int = 90  # days from the step, after which the new place counts as usual


class Alone(NamedTuple):
    """The early warning beside flare history. What is not here is as among peers."""

    end_of_scale: float = 0.0001  # finer, so that a step down can be seen below a habit's floor
    resting: float = 0.75  # draws the slope firmly towards 1, since a year's activity varies little
    most_persistence: float = 0.8
    steps: tuple[float, ...] = (1.7, 2.4, 4.2)  # smaller ones are lost in the noise
    alike: float = 0.3  # log-odds this close count as much the same
    bell_days: float = 12.0  # a normal curve counts for so many like days, as there may be none
    wake: int = 14  # a fall counts from the lowest usual place of these days: a region's passage
    worth: float = 0.75  # the share of the evidence that counts, which sets the rate of warnings
    most_a_day: float = 1.8  # so that it takes three days to warn


class Diagnosis(NamedTuple):
    evidence: float = 5.0  # the log-likelihood ratio at which a band counts as wrong
    surest: float = 0.995  # surer forecasts count as this, so that one surprise proves nothing
    # Up to this base rate, a best threshold near one half may come of class-balanced training.
    rare: float = 0.2
    near_half: tuple[float, float] = (0.4, 0.65)
    borne_out: float = 1.645  # the z-score at which part of an alert's days shows its fault too
    cells: int = 12  # about how many the probabilities are pooled to, in the search for a band
    inverted: float = 0.35  # an AUC under this, and under 0.5 by `evidence`, is upside down
    least_flares: int = 10  # that it takes to advise a threshold, and as many pairs without one
    many_flares: int = 200  # for each unit of inflation: the peak of PSS then beats the line


class Changes(NamedTuple):
    # A shift that ends is no change if it was shorter than both these days and this share of the
    # days since the previous change.
    passing_days: int = 30
    passing_share: float = 0.2
    unseen_days: int = 7  # a warning this near to lapsing has lapsed: its last days may be missing


class Mending(NamedTuple):
    least_days: int = 30  # the fault must have lasted this many days
    tried_days: int = 90  # after this long, the flares would have ended the alert
    evidence: float = 5.0  # a log-likelihood ratio
    sound_within: float = 2.0  # standard errors, within which the flares since must fit as issued
    freedom: int = 4  # of Student's t for a day's step, since forecasts leap at times
    least_spread: float = 0.3  # of a step from one day to the next, in log-odds


class Recalibration(NamedTuple):
    half_life: int = 180  # days in which a pair loses half its weight
    floor: float = 0.001  # log-odds need one: surer forecasts, 0 and 1 too, count as this sure
    hold_intercept: float = 1.0  # how strongly each is pulled towards "no change"
    hold_slope: float = 4.0
    cell: float = 0.1  # forecasts this close in log-odds are fitted as one
    half_lives: int = 8  # older days weigh next to nothing
    least_days: int = 30  # to fit a correction, and as many again to try it
    trial_days: int = 730
    refit_days: int = 14  # about as often as a user would fetch a new table
    least_gain: float = 0.02  # of the Brier score: less is not worth the trouble
    confidence: float = 0.95  # of the gain's interval
    evidence: float = 10.0  # the log-likelihood by which the correction must lead,
    evidence_per_inflation: float = 3.0  # or more, where days cluster strongly
    recent_days: int = 90  # over which it must have done no harm
    # The most log-likelihood, for each unit of inflation, that it may have lost over any run of
    # days that ends with the newest.
    harm: float = 4.0
    lucky_share: float = 0.25  # of its earlier lead, which a lucky spell may take back


class Fit(NamedTuple):
    """How the rate of one class of flares follows from the activity before it."""

    burst: float  # the weight of the shortest memory, where that of the longest is 1
    region: float  # that of the middle one
    spotless: float  # the activity that is left when no flare has come
    scale: float
    slope: float  # the rate goes as this power of activity
    clustering: float  # flares come in runs, so a window twice as long has less than twice the rate


class FlareHistory(NamedTuple):
    # The time before a cut-off is summed in stretches, between these ages in days.
    ages: tuple[float, ...] = (0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
    memories: tuple[float, ...] = (0.3, 1.25, 65)  # days in which a flare's weight falls by e
    least_days: int = 25  # that must have been observed, of the last `lately`
    lately: int = 64
    size_power: float = 0.75  # a flare's size is this power of its flux, up to X1
    counted_size: float = 2.4  # a flare of a daily count is taken as C2.4, M2.4 or X2.4
    level_days: int = 365  # each class's level follows the flare days of this long
    level_caution: int = 40  # flare days that hold the level where it was fitted
    most_of_class_below: float = 0.6  # the most that a class's rate may be, of the one below
    alone: float = 0.3  # the share of a class's rate that brings no flare of the class below
    surest: float = 0.999
    # For C1+, M1+ and X1+. scripts/fit_flare_history.py finds them, from the years up to 2010.
    from_b: tuple[Fit, ...] = (  # for C1+ alone
        Fit(burst=2.44, region=2.86, spotless=0.0583, scale=0.112, slope=1.2, clustering=0.466),
    )
    from_c: tuple[Fit, ...] = (
        Fit(burst=1.89, region=3.97, spotless=0.0539, scale=0.479, slope=1.07, clustering=0.602),
        Fit(burst=22.0, region=9.31, spotless=0.108, scale=0.0252, slope=0.99, clustering=0.253),
        Fit(burst=67.3, region=24.6, spotless=0.0726, scale=0.00125, slope=1.13, clustering=0.186),
    )
    from_m: tuple[Fit, ...] = (  # where only M and X flares are listed
        Fit(burst=0.03, region=0.518, spotless=0.0132, scale=4.82, slope=1.06, clustering=0.704),
        Fit(burst=0.438, region=2.84, spotless=0.0249, scale=0.092, slope=0.815, clustering=0.282),
        Fit(burst=1.23, region=5.59, spotless=0.0497, scale=0.00585, slope=0.924, clustering=0.147),
    )


class Consensus(NamedTuple):
    look_back: int = 420  # days that earn weight: over a year, so that a quiet one has some flares
    shares: int = 20  # the weight is dealt in so many parts; a smaller part would be noise
    # Each member's squared errors are raised by this much, apart from the others'. That spreads
    # the weight evenly until the flares have told the members apart.
    caution: float = 2.0
    earned_after: int = 30  # scored days, as for a verdict: one forecast must not sway the blend
    # A forecast so far from every other member is taken for a fresh fault, unless it is credible:
    # one forecaster alone may see a region arrive or leave.
    far_out: float = 0.7
    credible: tuple[float, float] = (0.01, 0.95)
    least_models: int = 3  # without flare history, so that two can outweigh one that breaks


class Tuning(NamedTuple):
    record: Record = Record()
    clustering: Clustering = Clustering()
    unreliable: Unreliable = Unreliable()
    drifting: Drifting = Drifting()
    trust: Trust = Trust()
    peers: Peers = Peers()
    alone: Alone = Alone()
    diagnosis: Diagnosis = Diagnosis()
    changes: Changes = Changes()
    mending: Mending = Mending()
    recalibration: Recalibration = Recalibration()
    flare_history: FlareHistory = FlareHistory()
    consensus: Consensus = Consensus()


TUNING = Tuning()
