"""The command that tries the notifications."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import typer

from monitor.cli import inputs
from monitor.cli.database import opened
from monitor.notifications.receivers import Receiver, beat, receivers_of
from monitor.records.errors import InputError
from monitor.settings import load_settings
from monitor.store.outbox import Message, Waiting, read_outbox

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
            _list(receivers, read_outbox(reading))
        return
    with ThreadPoolExecutor(len(receivers) + 1) as pool:
        tests = {each.name: pool.submit(_try, each) for each in receivers}
        if settings.heartbeat_url:
            tests["heartbeat"] = pool.submit(beat, settings.heartbeat_url)
    causes = {name: each.result() for name, each in tests.items()}
    for name, cause in causes.items():
        print(f"{name}: failed: {cause}" if cause else f"{name}: delivered")
    if any(causes.values()):
        raise typer.Exit(1)


def _try(receiver: Receiver) -> str | None:
    body = f"This is a test, and nothing is wrong. This receiver is sent {_share(receiver)}."
    return receiver.send(Message("A test from flare-monitor", body, "info")).cause or None


def _list(receivers: Sequence[Receiver], letters: Sequence[Waiting]) -> None:
    for receiver in receivers:
        keys = (receiver.key, receiver.entry.digest)  # the second until a service has started
        own = [each for each in letters if each.receiver in keys]
        waiting = sum(not each.set_aside_at for each in own)
        print(f"{receiver.name}: {_share(receiver)}; messages waiting: {waiting}")
        _print_letters(own)
    known = {key for each in receivers for key in (each.key, each.entry.digest)}
    if strays := [each for each in letters if each.receiver not in known]:
        print("URLs that are no longer in the settings:")
        _print_letters(strays)


def _print_letters(letters: Sequence[Waiting]) -> None:
    for each in letters:
        state = "set aside" if each.set_aside_at else "waiting"
        cause = f": {each.cause}" if each.cause else ""
        print(f'  {each.written_at:%Y-%m-%d %H:%M} "{each.title}" {state}{cause}')


def _share(receiver: Receiver) -> str:
    owners = receiver.entry.owners
    alerts = f"alerts on the models of {', '.join(owners)}" if owners else "every alert"
    return f"{alerts}, and the monthly report" if receiver.entry.reports else alerts
