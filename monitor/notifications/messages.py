"""The changes in the alerts that a receiver has not been sent, as a message for each model.

A message fits a phone. It tells of the worst alert in full, and only names or counts the rest.
"""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode

from monitor.notifications.alerts import Alert, Causes, Kind, News, worst_first
from monitor.notifications.receivers import LINK
from monitor.records.notes import Note
from monitor.records.wording import listed
from monitor.status.series import Status
from monitor.store.outbox import AlertKey, Message

# The subjects on which a receiver is sent alerts. A series has its status.
Watched = Mapping[str, Status | None]

_LONGEST = 900  # characters with the title, which leaves room under 1,000 for a line on lost ones
_LONGEST_NAME, _LONGEST_LINK, _LONGEST_NOTE = 60, 250, 400
_NAMED = 3  # series in a list
_GRAVE = (Kind.DATABASE_AWAY, Kind.CYCLE_FAILING, Kind.OBSERVATIONS_STOPPED, Kind.DRIFTING)


class _Words(NamedTuple):
    begun: str
    ended: str
    remedy: str = ""  # empty where the alert says what to use instead


_WORDS = {
    Kind.DRIFTING: _Words("is drifting", "is no longer drifting"),
    Kind.UNRELIABLE: _Words("is unreliable", "is no longer unreliable"),
    Kind.STUCK: _Words("is stuck on one value", "is no longer stuck"),
    Kind.SHIFTED: _Words("has shifted", "is no longer shifted"),
    Kind.MODEL_STALE: _Words(
        "has stopped forecasting",
        "is no longer overdue",
        "Check the job that delivers it. If it has ended for good, retire it in the settings.",
    ),
    Kind.FEED_STALE: _Words(
        "is stale",
        "is no longer stale",
        "The page shows the feed's last error, and `flare-monitor poll` tries it again.",
    ),
    Kind.OBSERVATIONS_STOPPED: _Words(
        "have all stopped",
        "are arriving again",
        "The page shows each feed's last error. If you import the flares, import a newer list.",
    ),
    Kind.DATABASE_AWAY: _Words(
        "cannot read its database",
        "can read its database again",
        "Bring the database back, and the monitor reconnects by itself. Its log gives the cause.",
    ),
    Kind.CYCLE_FAILING: _Words(
        "is not completing its cycles",
        "is completing its cycles again",
        "Read its log. A full disk or a long import lets it read the database but not write.",
    ),
    Kind.BACKFILL_STUCK: _Words(
        "is taking long to pull history",
        "has finished pulling history",
        "Its log names any archive that does not answer. Wait, or lower feeds.backfill_days.",
    ),
}


def messages_of(news: News, watched: Watched, page_url: str, now: datetime) -> Iterator[Message]:
    """One for each model, and one for the feeds and the monitor."""
    begun_by_key = {alert.key: alert for alert in news.begun}
    causes = Causes(news.known)
    still = _by_model(k for k in news.known if k not in begun_by_key and not causes.hide(k))
    begun, ended = _by_model(begun_by_key), _by_model(news.ended)
    for model in sorted(begun.keys() | ended.keys()):
        alerts = [begun_by_key[key] for key in begun[model]]
        title, tone = _title(alerts, ended[model], watched)
        if alerts:
            status, opening = alerts[0].status, _beginning(alerts[0])
        else:
            status, opening = (
                watched.get(ended[model][0].subject),
                _ending(ended[model][0], watched),
            )
        others = [
            _listed("Also", begun[model][1:], lambda key: _WORDS[Kind(key.alert)].begun),
            _listed("Over", ended[model][0 if alerts else 1 :], lambda k: _end_words(k, watched)),
            _listed("Still on", still[model], lambda key: _WORDS[Kind(key.alert)].begun),
        ]
        closing = [_link(status, page_url), *([_acknowledging(model)] if alerts and model else [])]
        closing.append(f"Written at {now:%Y-%m-%d %H:%M} UTC.")
        room, lines = _LONGEST - len("\n".join([title, opening, *closing])), [opening]
        for line in filter(None, others):
            if (room := room - len(line) - 1) >= 0:
                lines.append(line)
        yield Message(title, "\n".join([*lines, *closing]), tone)


def acknowledgement(note: Note, page_url: str) -> Message:
    title = f"Acknowledged: {note.subject.replace(note.model, _short(note.model), 1)}"
    return Message(title, f"{_short(str(note), _LONGEST_NOTE)}\n{_link(None, page_url)}", "info")


def _by_model(keys: Iterable[AlertKey]) -> defaultdict[str, list[AlertKey]]:
    found = defaultdict(list)
    for key in sorted(keys, key=worst_first):
        found[key.model].append(key)
    return found


def _title(begun: Sequence[Alert], ended: Sequence[AlertKey], watched: Watched) -> tuple[str, str]:
    more = len(begun or ended) - 1
    rest = f" (and {more} more)" if more else ""
    if begun:
        return _headline(begun[0].key) + rest, "failure" if begun[0].kind in _GRAVE else "warning"
    if all(key.subject in watched for key in ended):
        return f"Cleared: {_end_headline(ended[0], watched)}{rest}", "success"
    return _end_headline(ended[0], watched) + rest, "info"


def _headline(key: AlertKey) -> str:
    return f"{_subject(key)} {_WORDS[Kind(key.alert)].begun}"


def _end_headline(key: AlertKey, watched: Watched) -> str:
    if key.subject not in watched:
        return f"Alerts on {_subject(key)} are no longer sent"
    return f"{_subject(key)} {_WORDS[Kind(key.alert)].ended}"


def _end_words(key: AlertKey, watched: Watched) -> str:
    return _WORDS[Kind(key.alert)].ended if key.subject in watched else "is no longer watched"


def _subject(key: AlertKey) -> str:
    return _short(key.model) + _short(key.subject.removeprefix(key.model))


def _short(text: str, most: int = _LONGEST_NAME) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def _beginning(alert: Alert) -> str:
    sentences = (f"{_headline(alert.key)}.", alert.explanation, _WORDS[alert.kind].remedy)
    return " ".join(filter(None, sentences))


def _ending(key: AlertKey, watched: Watched) -> str:
    """The end of an alert is not always good news, so it says how the series stands now."""
    sentences, status = [f"{_end_headline(key, watched)}."], watched.get(key.subject)
    if key.subject not in watched:
        sentences.append(
            "That does not mean that it is mended: it has been silent for too long, its records "
            "were withdrawn, or the settings have changed."
        )
    elif status:
        sentences += [f"Standing: {status.label}.", status.evidence]
    return " ".join(filter(None, sentences))


def _listed(heading: str, keys: Sequence[AlertKey], words: Callable[[AlertKey], str]) -> str:
    """As in "Also: C1+ (day 1) and X1+ (day 1), each of which is drifting"."""
    groups = defaultdict(list)
    for key in keys:
        name = key.subject.removeprefix(key.model).strip() or "the model"
        groups[words(key)].append(_short(name))
    parts = (
        f"{listed(names, _NAMED)}{', each of which' if names[1:] else ''} {state}"
        for state, names in groups.items()
    )
    return f"{heading}: {'; '.join(parts)}." if keys else ""


def _link(status: Status | None, page_url: str) -> str:
    page = f"{page_url.rstrip('/')}/"
    own = f"{page}series?{urlencode(status.key._asdict())}" if status else page
    return LINK + (own if len(own) <= _LONGEST_LINK else page)


def _acknowledging(model: str) -> str:
    if len(name := shlex.quote(model)) > _LONGEST_NAME:
        return "Acknowledge it on that page."
    return f"Acknowledge it there, or run: flare-monitor acknowledge --model {name} --note TEXT"
