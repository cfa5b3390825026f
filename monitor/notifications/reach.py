"""Whether alerts reach anyone, so that the page can say when they do not."""

from collections.abc import Sequence
from typing import NamedTuple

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
    notifications: Sequence[Notification],
    models: Sequence[ModelStatus],
    waiting: Sequence[Waiting],
) -> Reach:
    """Of the monitor's own notifications, of which there must be some."""
    if failures := [each.failed_at for each in waiting if each.failed_at]:
        return Reach(
            True,
            f"Alerts are not getting through: {len(failures)} of {len(notifications)} receivers "
            f"cannot be reached, since {min(failures):%Y-%m-%d %H:%M} UTC. The messages are kept.",
        )
    notifying = [model for model in models if model.notifies]
    if models and not notifying:
        return Reach(
            True,
            "Alerts on models reach nobody: only a current model that is your own, or is named "
            "under models in the settings, sends them.",
        )
    unheard = sorted(m.name for m in notifying if not any(n.wants(m.owner) for n in notifications))
    if unheard:
        names = ", ".join(unheard[:_NAMED]) + (" and others" if len(unheard) > _NAMED else "")
        return Reach(True, f"Alerts on {names} reach nobody: no notification is for their owner.")
    return Reach(False, f"Alerts are sent for {len(notifying)} of {len(models)} models.")
