"""The command that tries the notifications."""

from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.database import opened
from monitor.notifications.receivers import Receiver, beat, receivers_of
from monitor.records.errors import InputError
from monitor.settings import load_settings
from monitor.store.outbox import Message, read_waiting

app = typer.Typer()


@app.command()
def notify(
    test: Annotated[bool, typer.Option("--test", help="Send a test message to each URL.")] = False,
    db: inputs.DbOption = None,
    config: inputs.ConfigOption = None,
) -> None:
    """List the receivers of alerts, or try each and exit 1 if one fails. `run` sends alerts."""

    settings = load_settings(config)
    receivers = receivers_of(settings.notifications)
    if not (receivers or (test and settings.heartbeat_url)):
        raise InputError("the settings list no `notifications`; give their file with --config")
    if not test:
        with opened(db, config, reading=True) as (database, _), database.read() as reading:
            for receiver in receivers:
                waiting = len(read_waiting(reading, [receiver.entry.digest]))
                print(f"{receiver.name}: {_share(receiver)}; messages waiting: {waiting}")
        return
    causes = {}
    for receiver in receivers:
        body = f"This is a test, and nothing is wrong. This receiver is sent {_share(receiver)}."
        causes[receiver.name] = receiver.send(Message("A test from flare-monitor", body, "info"))
    if settings.heartbeat_url:
        causes["heartbeat"] = beat(settings.heartbeat_url)
    for name, cause in causes.items():
        print(f"{name}: failed: {cause}" if cause else f"{name}: delivered")
    if any(causes.values()):
        raise typer.Exit(1)


def _share(receiver: "Receiver") -> str:
    owners = receiver.entry.owners
    return f"alerts on the models of {', '.join(owners)}" if owners else "every alert"
