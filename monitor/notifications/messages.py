"""The changes in the alerts that a receiver has not been sent, as a message for each model."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode

from monitor.notifications.alerts import Alert, Kind, News, hides, worst_first
from monitor.status.advice import remedy_for
from monitor.status.series import Status
from monitor.store.outbox import AlertKey, Message

# The subjects on which a receiver is sent alerts. A series has its status.
Watched = Mapping[str, Status | None]

_IN_FULL, _BY_NAME = 5, 20  # alerts in one message, so that it stays readable
_GRAVE = (Kind.DATABASE_AWAY, Kind.CYCLE_FAILING, Kind.OBSERVATIONS_STOPPED, Kind.DRIFTING)


class _Words(NamedTuple):
    begun: str
    ended: str
    remedy: str = ""  # empty where the series' own advice is given


_WORDS = {
    Kind.DRIFTING: _Words("is drifting", "is no longer drifting"),
    Kind.UNRELIABLE: _Words("is unreliable", "is no longer unreliable"),
    Kind.STUCK: _Words(
        "is stuck on one value",
        "is no longer stuck",
        "Check that its input still arrives, and that its job is not sending an old file.",
    ),
    Kind.SHIFTED: _Words(
        "has shifted from its peers",
        "is no longer shifted",
        "Ask what has changed in its input, code or training, and lean on other models meanwhile.",
    ),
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
        "Check the network and the provider's notices. The page shows each feed's last error.",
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
    for model in sorted({alert.model for alert in news.begun} | {k.model for k in news.ended}):
        begun = [alert for alert in news.begun if alert.model == model]
        ended = [key for key in news.ended if key.model == model]
        others = {key for key in news.known if key.model == model} - {a.key for a in begun}
        still = [k for k in others if not any(hides(each, k) for each in news.known)]
        paragraphs = [
            *(_beginning(alert, page_url) for alert in begun[:_IN_FULL]),
            _listed("Also new", [_headline(alert.key) for alert in begun[_IN_FULL:]]),
            *(_ending(key, watched, page_url) for key in ended[:_IN_FULL]),
            _listed("Also", [_end_headline(key, watched) for key in ended[_IN_FULL:]]),
            _listed("Still on", [*map(_headline, sorted(still, key=worst_first))]),
            f"Written by flare-monitor at {now:%Y-%m-%d %H:%M} UTC.",
        ]
        title, tone = _title(begun, ended, watched)
        yield Message(title, "\n\n".join(filter(None, paragraphs)), tone)


def _title(begun: Sequence[Alert], ended: Sequence[AlertKey], watched: Watched) -> tuple[str, str]:
    more = len(begun or ended) - 1
    rest = f" (and {more} more)" if more else ""
    if begun:
        return _headline(begun[0].key) + rest, "failure" if begun[0].kind in _GRAVE else "warning"
    if all(key.subject in watched for key in ended):
        return f"Cleared: {_end_headline(ended[0], watched)}{rest}", "success"
    return _end_headline(ended[0], watched) + rest, "info"


def _headline(key: AlertKey) -> str:
    return f"{key.subject} {_WORDS[Kind(key.alert)].begun}"


def _end_headline(key: AlertKey, watched: Watched) -> str:
    if key.subject not in watched:
        return f"Alerts on {key.subject} are no longer sent"
    return f"{key.subject} {_WORDS[Kind(key.alert)].ended}"


def _beginning(alert: Alert, page_url: str) -> str:
    remedy = _WORDS[alert.kind].remedy
    if alert.status and not remedy:
        remedy = remedy_for(alert.status.view).diagnosis.advice
    return f"{alert.explanation}\nWhat to do: {remedy}\n{_link(alert.status, page_url)}"


def _ending(key: AlertKey, watched: Watched, page_url: str) -> str:
    """The end of an alert is not always good news, so it says how the series stands now."""
    sentences, status = [f"{_end_headline(key, watched)}."], watched.get(key.subject)
    if key.subject not in watched:
        sentences.append(
            "That does not mean that it is mended: it has been silent for too long, its records "
            "were withdrawn, or the settings have changed."
        )
    elif status:
        trust = "trusted" if status.trusted else f"not trusted ({status.standing})"
        sentences += [f"It is now {trust}.", status.view.explanation, status.caveat]
    return f"{' '.join(filter(None, sentences))}\n{_link(status, page_url)}"


def _listed(heading: str, items: Sequence[str]) -> str:
    more = [f"and {len(items) - _BY_NAME} more"] if len(items) > _BY_NAME else []
    return f"{heading}: {'; '.join([*items[:_BY_NAME], *more])}." if items else ""


def _link(status: Status | None, page_url: str) -> str:
    path = f"series?{urlencode(status.view.key._asdict())}" if status else ""
    return f"Details: {page_url.rstrip('/')}/{path}"
