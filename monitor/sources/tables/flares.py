"""Checks tables of flares. An odd row leaves its time uncovered, and the rest is still read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from monitor.records.batches import FLARES, TABLE_SOURCE, Batch
from monitor.records.errors import InputError
from monitor.records.events import LETTER_FLUX, NO_REGION, UNSIZED_FLUX, Event, class_name
from monitor.settings.tables import TableOptions
from monitor.sources.tables import labels, ncei
from monitor.sources.tables.batch import TableBatch
from monitor.sources.tables.cells import Table
from monitor.sources.tables.completeness import ONLY_IMPORT, covered_periods, least_class
from monitor.sources.tables.coverage import Doubt, FlareList, listings
from monitor.sources.tables.grid import NotATableError, UnreadableError
from monitor.sources.tables.regions import NOT_NOAAS, far_from_noaas
from monitor.sources.tables.synonyms import names_of, squeezed
from monitor.sources.tables.times import date_order, parse_time, read_times

_OUTSIDE = "flare outside --covers"
_UNTIMED = "the flares have no times of day, so they can decide only windows of whole UTC days"
_MINUTE, _DAY = timedelta(minutes=1), timedelta(days=1)
_SHORTEST_WINDOW = timedelta(hours=11, minutes=59)
_SHORTEST_STEP, _FEWEST_TICKS = 6, 10  # minutes between windows, and windows that make a pattern
_LONGEST_RISE = timedelta(hours=6)  # from a flare's start to its peak
_LONGEST_FLARE = timedelta(hours=18)


def read_flares(table: Table) -> TableBatch:
    options = table.options
    rows = _rows(table)
    rescaled = pl.repeat(False, len(rows), eager=True)
    if ncei.is_science_report(table.layout.titles):
        rescaled = (rows["start"] < ncei.SAME_SCALE_FROM).fill_null(False)
        if rescaled.any() and rescaled.all():
            raise NotATableError(f"its classes are {ncei.OTHER_SCALE}")
        if options.covers and options.covers[0] < ncei.SAME_SCALE_FROM.date():
            raise InputError(f"--covers begins too early: the classes are {ncei.OTHER_SCALE}")
    placed, sized = rows["start"].is_not_null(), rows["flux"].is_not_null()
    # Rows of totals or units hold neither, and are no flares.
    is_flare = sized | rows.select(pl.coalesce("start", "peak", "end")).to_series().is_not_null()
    fatal = table.misfits or any(fault.fatal for fault in table.faults)
    if fatal or (~(placed & sized)).sum() > len(rows) / 2:
        table.refuse_faults()
    flares = rows.filter(placed & ~rescaled & (rows["flux"] > 0))
    flares = flares.select(*FLARES).unique().sort(FLARES.names())
    if flares.is_empty() and not (options.covers and options.min_class):
        advice = options.advice("covers", "and --min-class", ONLY_IMPORT)
        raise InputError(f"the table lists no flares; to record a quiet period, {advice}")

    floor = least_class(flares, options)
    listed = flares.filter(pl.col("flux") >= floor)
    periods = covered_periods(flares, floor, options, table.notes)
    inside = listed.filter(pl.col("start").is_between(periods[0][0], periods[-1][1], "left"))
    # Where no flare has a region, region forecasts would be scored on the quiet days alone.
    names_regions = "region" in table.rows.columns and (
        flares.is_empty() or (flares["region"] != NO_REGION).any()
    )
    odd = is_flare & ~(placed & sized) & (rows["flux"] >= floor).fill_null(True)
    odd |= rows["flux"].eq_missing(Event(floor).undecided_flux or -1)  # a bare M, in a list from M5
    flare_list = FlareList(inside, periods, floor, names_regions, _doubts(table, rows, odd))

    table.notes += [f"skipped, {line}" for line in table.described(table.faults)]
    if bare := int(inside["flux"].is_in(list(UNSIZED_FLUX.values())).sum()):
        table.notes.append(f"{bare:,} with a letter and no size decide no threshold inside it")
    if flare_list.is_untimed:
        table.notes.append(_UNTIMED)
    skipped = {
        "a flare that cannot be placed or sized, whose time is left uncovered": int(odd.sum()),
        "a row that is no flare, or one too small to matter": int(
            (~odd & ~(placed & (rows["flux"] > 0).fill_null(False))).sum()
        ),
        f"a flare {ncei.OTHER_SCALE}": int((rescaled & sized).sum()),
        _OUTSIDE: len(listed) - len(inside),
        "flare below --min-class": len(flares) - len(listed) - int((odd & placed & sized).sum()),
    }
    return TableBatch(
        TABLE_SOURCE,
        listings=listings([flare_list]),
        skipped={why: count for why, count in skipped.items() if count > 0},
        flare_list=flare_list,
    )


def with_one_flare_list(batches: Sequence[Batch], options: TableOptions) -> list[Batch]:
    """Unites the flares of all tables in the first of them, so that none erases another."""
    lists = {
        at: batch.flare_list
        for at, batch in enumerate(batches)
        if isinstance(batch, TableBatch) and batch.flare_list
    }
    floors = sorted({each.floor for each in lists.values()})
    if options.covers and len(floors) > 1:
        raise InputError(
            f"the tables of flares begin at different classes ({', '.join(map(class_name, floors))}"
            "); give --min-class, the least class that they list for the whole of --covers"
        )
    outside = sum(batches[at].skipped.get(_OUTSIDE, 0) for at in lists)
    if outside and not any(len(each.flares) for each in lists.values()):
        raise InputError(
            f"no listed flare is inside --covers ({outside} are outside it), so every day of it "
            "would count as quiet; if that is meant, import a table with a header and no rows"
        )
    if any(each.is_untimed for each in lists.values()) and any(map(_splits_a_day, batches)):
        raise InputError(f"{_UNTIMED}, and some of these are not; give a list with start times")
    united = {at: listings(list(lists.values())) if at == min(lists) else () for at in lists}
    return [replace(b, listings=united[at]) if at in lists else b for at, b in enumerate(batches)]


def _splits_a_day(batch: Batch) -> bool:
    opens, events = batch.forecasts["valid_from"], batch.forecasts["event"].unique()
    return (opens != opens.dt.truncate("1d")).any() or any(
        Event.parse(e).hours % 24 for e in events
    )


def _rows(table: Table) -> pl.DataFrame:
    """As records.FLARES, with nulls in the place of faulty cells."""
    starts, classes = table.column("start"), table.column("class")
    times = read_times([starts, *filter(None, map(table.optional, ("peak", "end")))])
    regions = table.optional("region")
    rows = pl.DataFrame(times).with_columns(
        flux=classes.read(labels.parse_class, pl.Int64()),
        region=regions.read(labels.parse_region, pl.Int64()) if regions else pl.lit(None, pl.Int64),
    )
    rows = rows.match_to_schema(FLARES, missing_columns="insert")
    if sign := _sign_of_windows(table, rows):
        raise InputError(
            f"the rows are labels of windows, not flares: {sign}. They do not say when each flare "
            "began, so no option makes them a list of flares. Import such a list, or put each "
            "label beside its forecast, as the outcome (0 or 1) in a table of pairs"
        )
    if table.layout.question:
        raise UnreadableError(table.layout.question)
    rows = _in_order(table, rows)
    for name in ("peak", "end", "region"):
        table.excuse(name)
    table.forbid(starts.empty, "start is empty")
    table.forbid(classes.empty, "class is empty")

    far = far_from_noaas(rows["region"], rows["start"])
    if far.sum() > (rows["region"] != NO_REGION).sum() / 2:
        none = table.options.column_advice("region", "")
        table.forbid(far, f"{NOT_NOAAS}. To list the flares without regions, {none}")
        table.refuse_faults()
    if far.any():
        table.notes.append(f"region: {far.sum():,} far from NOAA's numbers of the time, left empty")
    return rows.with_columns(rows["region"].set(far, None).fill_null(NO_REGION))


def _sign_of_windows(table: Table, rows: pl.DataFrame) -> str | None:
    """Flares begin at any minute and are soon over. Windows open by the clock and last long."""
    lengths = (rows["end"] - rows["start"]).drop_nulls()
    if len(lengths) > 1 and (lengths >= _SHORTEST_WINDOW).sum() > len(lengths) / 2:
        return "most last for half a day or more"
    rows = rows.select("flux", "region", minute=pl.col("start").dt.round("1m").dt.epoch("s") // 60)
    rows = rows.drop_nulls("minute").unique()
    ticks = rows["minute"].unique().sort()
    steps = ticks.diff().drop_nulls()
    if len(steps) < 2:
        return None
    step = steps.mode().sort()[0]
    slack = step // 30  # an image may be taken a minute or two late
    if step < _SHORTEST_STEP or ((steps + slack) % step <= 2 * slack).sum() < 0.8 * len(steps):
        return None
    clock = f"they come every {f'{step // 60} h' if step % 60 == 0 else f'{step} minutes'}"
    layout = table.layout
    title = layout.titles[layout.sources["class"][0]]
    if re.search(r"max|largest|next|window|target|\d\d?h", squeezed(title)):
        return f"{clock}, each with its {title!r}"
    # One large flare labels every window that holds it, while a list has it once.
    says_start = "start" in names_of(layout.title("start"))
    sized = rows.drop_nulls("flux").select("flux", turn=pl.col("minute").rank("dense")).unique()
    fluxes = sized["flux"].unique().sort()
    if step < 24 * 60 and len(fluxes) > says_start:
        large = sized.filter(pl.col("flux") >= fluxes[len(fluxes) * 3 // 4]).sort("flux", "turn")
        follows = (pl.col("turn").cast(int).diff() == 1) & (pl.col("flux").diff() == 0)
        if large.select(follows | follows.shift(-1)).to_series().sum() > 0.75 * len(large):
            return f"{clock}, and the largest classes repeat from one to the next"
    one_each = len(rows) == rows.n_unique(["minute", "region"]) and len(ticks) >= _FEWEST_TICKS
    unbroken = (steps == step).sum() > 0.8 * len(steps) and (ticks % step == 0).all()
    return (
        f"{clock}, with one class each time" if one_each and unbroken and not says_start else None
    )


def _in_order(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """A peak or end before the start has crossed midnight, or else one of the three is wrong."""
    start, peak, end = pl.col("start"), pl.col("peak"), pl.col("end")

    def follows(later: pl.Expr, earlier: pl.Expr) -> pl.Expr:
        return (later - earlier).is_between(timedelta(), _LONGEST_FLARE)

    misdated = rows.select(follows(end, peak) & ((peak - start).abs() > _DAY)).to_series()
    table.forbid(misdated, "start is over a day from the peak and the end")
    rows = rows.with_columns(start=pl.when(~misdated.fill_null(False)).then(start))
    # The engine looks no further than a day from a flare's start for its peak.
    for name, time, longest in (("peak", peak, _DAY), ("end", end, 2 * _DAY)):
        crossed = (time < start) & follows(time + _DAY, start)
        wrong = ~crossed & ~(time - start).is_between(timedelta(), longest)
        late, lost = rows.select(late=crossed.sum(), lost=wrong.sum()).row(0)
        if late:
            table.notes.append(f"{name}: {late:,} before the start, taken as on the next day")
        if lost:
            table.notes.append(f"{name}: {lost:,} that cannot follow the start, left empty")
        mended = pl.when(crossed).then(time + _DAY).when(wrong).then(None).otherwise(time)
        rows = rows.with_columns(mended.alias(name))
    return rows


def _doubts(table: Table, rows: pl.DataFrame, odd: pl.Series) -> list[Doubt]:
    """For each odd row, the time in which its flare may have begun or peaked."""
    if not odd.any():
        return []
    starts, known = table.column("start"), rows["start"].drop_nulls()
    order, steps = date_order([starts]), known.diff().drop_nulls()
    # In a list that runs forward or backward in time, a row lies between its neighbours.
    runs = max((steps >= timedelta()).sum(), (steps <= timedelta()).sum()) >= 0.9 * len(steps)
    around = rows.with_columns(
        above=pl.col("start").forward_fill(),
        below=pl.col("start").backward_fill(),
        written=starts.for_rows(starts.cells),
    )
    doubts, lost = [], []
    for at, row in zip(odd.arg_true(), around.filter(odd).iter_rows(named=True), strict=True):
        larger = (flux for flux in LETTER_FLUX.values() if row["flux"] and flux > row["flux"])
        neighbours = [time for time in (row["above"], row["below"]) if time]
        if row["start"]:
            first, last = row["start"], row["peak"] or row["start"]
        elif last := row["peak"] or row["end"]:
            first = last - (_LONGEST_RISE if row["peak"] else _LONGEST_FLARE)
        elif day := _day_of(row["written"] or "", order):
            first, last = day, day + _DAY - _MINUTE
        elif runs and neighbours:
            margin = _DAY if len(neighbours) == 1 else timedelta()
            first, last = min(neighbours) - margin, max(neighbours) + margin
        else:
            lost.append(at)
            continue
        first, last = (time.replace(second=0, microsecond=0) for time in (first, last))
        doubts.append(Doubt(first, last + _MINUTE, next(larger, None)))
    if lost:  # they could be anywhere, so no day of the list is sure
        table.refuse_faults(pl.repeat(False, len(rows), eager=True).scatter(lost, True))
    return doubts


def _day_of(written: str, order: str) -> datetime | None:
    """The date in a cell whose time of day cannot be read."""
    with suppress(InputError):
        return parse_time(re.sub(r"(?<=\d)[T _](\(no time\)|\S*)$", "", written), order)
    return None
