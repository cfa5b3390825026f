"""Whether alerts reach anyone, so that the page can say when they do not."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from monitor.notifications.receivers import Receiver
from monitor.records.wording import listed
from monitor.settings.notifications import Notification
from monitor.status.fleet import ModelStatus
from monitor.store.outbox import Waiting

_NAMED = 5


class Reach(NamedTuple):
    nobody: bool  # some alerts, or all, reach nobody
    sentence: str


NO_RECEIVER = Reach(True, "Alerts reach nobody: the settings list no notifications.")
# The monitor cannot see whether Alertmanager has a receiver.
THROUGH_PROMETHEUS = Reach(
    False, "Alerts go to Prometheus alone, and reach people only if Alertmanager has a receiver."
)


def reach_of(
    receivers: Sequence[Receiver], models: Sequence[ModelStatus], letters: Sequence[Waiting]
) -> Reach:
    """Of the monitor's own receivers, of which there must be some."""
    coverage = _coverage([each.entry for each in receivers], models)
    troubles = [*_troubles(receivers, letters)]
    if not troubles:
        return coverage
    return Reach(True, " ".join([*troubles, coverage.sentence] if coverage.nobody else troubles))


def _troubles(receivers: Sequence[Receiver], letters: Sequence[Waiting]) -> Iterator[str]:
    names = {each.key: each.name for each in receivers}
    failing = [each for each in letters if each.is_failing and each.receiver in names]
    if failing:
        first = min(failing, key=lambda each: each.failed_at or each.written_at)
        yield (
            f"Alerts are not getting through: {len({each.receiver for each in failing})} of "
            f"{len(receivers)} receivers cannot be reached, since {first.failed_at:%Y-%m-%d %H:%M} "
            f"UTC ({names[first.receiver]}: {first.cause or 'no answer'}). The messages are kept."
        )
    if aside := [each for each in letters if each.set_aside_at]:
        last = max(aside, key=lambda each: each.set_aside_at or each.written_at)
        count = (
            "A message was set aside"
            if len(aside) == 1
            else (f"{len(aside)} messages were set aside, the last")
        )
        yield (
            f"{count} on {last.set_aside_at:%Y-%m-%d}, and may not have reached "
            f"{names.get(last.receiver, 'a former receiver')}: {last.cause}."
        )


def _coverage(notifications: Sequence[Notification], models: Sequence[ModelStatus]) -> Reach:
    notifying = [model for model in models if model.notifies]
    if models and not notifying:
        return Reach(
            True,
            "Alerts on models reach nobody: only a current model that is your own, or is named "
            "under models in the settings, sends them.",
        )
    unheard = sorted(m.name for m in notifying if not any(n.wants(m.owner) for n in notifications))
    if unheard:
        names = listed(unheard, _NAMED)
        return Reach(True, f"Alerts on {names} reach nobody: no notification is for their owner.")
    if not any(each.wants("") for each in notifications):
        return Reach(
            True, "Alerts on the feeds and the monitor reach nobody: every notification has owners."
        )
    return Reach(False, f"Alerts are sent for {len(notifying)} of {len(models)} models.")
