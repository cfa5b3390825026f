"""Proves the incremental state against a recount from the stored records."""

from sqlalchemy import Connection

from monitor.pipeline.history import History
from monitor.pipeline.update import pair_records
from monitor.scoring import Rules
from monitor.store.series import read_histograms, read_series


def differences(connection: Connection, model: str, rules: Rules) -> list[str]:
    """A line for each of the model's series whose stored state is not what a recount gives."""
    known, paired = read_series(connection, model), pair_records(connection, model, rules)
    found = [f"{key}: stored, but no record gives it" for key in known if key not in paired]
    for key, records in paired.items():
        if key not in known:
            found.append(f"{key}: missing")
            continue
        recount = History.replayed(key, rules, records)
        stored = History.stored(connection, key, rules, known[key].id)
        parts = {
            "pairs": (stored.pairs, recount.pairs),
            "unscored counts": (stored.unscored, recount.unscored),
            "histograms": (read_histograms(connection, known[key].id), recount.histograms()),
            "timeline": (stored.timeline, recount.timeline),
        }
        if wrong := [name for name, (have, want) in parts.items() if not have.equals(want)]:
            found.append(f"{key}: a recount gives other {', '.join(wrong)}")
    return found
