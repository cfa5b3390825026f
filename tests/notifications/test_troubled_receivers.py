"""Receivers that refuse, hang, answer late or half succeed hold up nobody, and flood nobody."""

import io
import random
import sys
from collections import Counter
from contextlib import ExitStack

import polars as pl
import pytest
from fastapi.testclient import TestClient

from monitor.notifications import transport
from monitor.web.app import create_app
from tests.notifications.monitoring import CLEARED, DRIFTING, TODAY, faulty
from tests.notifications.receiving import Mailpit, record, webhook


@pytest.fixture(autouse=True)
def _short_deadline(monkeypatch):
    monkeypatch.setattr(transport, "DEADLINE_SECONDS", 0.5)
    monkeypatch.setattr("apprise.url.URLBase.socket_read_timeout", 0.5)


def hours_pass(monitor, hours=2):
    for minutes in (1, 1, 1, 20, *[60] * hours):
        monitor.after(minutes=minutes)


def alerts_in(titles):
    return [title for title in titles if "drifting" in title]


def test_a_closed_mailbox_neither_floods_the_desk_nor_blocks_it(monitor, program, tmp_path):
    with Mailpit(program, tmp_path, "--smtp-allowed-recipients", "^desk@").up() as mail:
        monitor.load(faulty())
        monitor.start(notifications=[f"{mail.url},left@example.org"])
        hours_pass(monitor)
        monitor.load(record(TODAY))
        hours_pass(monitor)
        subjects = mail.subjects()
    assert alerts_in(subjects) == [DRIFTING, CLEARED]
    assert [each for each in subjects if "to left@example.org" in each] == [subjects[1]]
    assert "left@example.org" in monitor.service.state.reach.sentence


@pytest.mark.parametrize("manner", ["late", "trickling"])
def test_a_message_that_is_never_confirmed_goes_three_times_and_the_next_follows(monitor, manner):
    with webhook() as slow:
        slow.manner = manner
        monitor.load(faulty())
        assert monitor.start(notifications=[slow.url, monitor.hook.url]) == [DRIFTING]
        hours_pass(monitor)
        slow.manner = "sound"
        monitor.load(record(TODAY))
        hours_pass(monitor)
    assert slow.titles() == [DRIFTING] * 3 + [CLEARED]
    assert "A message to notification 1 (json) was set aside" in monitor.hook.titles()


def test_an_answer_that_is_too_slow_for_apprise_still_confirms_the_message(monitor, monkeypatch):
    monkeypatch.setattr(transport, "DEADLINE_SECONDS", 20)
    monkeypatch.setattr("apprise.url.URLBase.socket_read_timeout", 0.05)
    monitor.hook.manner = "slow"
    monitor.load(faulty())
    assert (monitor.start(), monitor.after(hours=1)) == ([DRIFTING], [])


def test_a_refused_message_is_set_aside_and_the_page_and_a_metric_say_so(monitor):
    monitor.hook.manner = "picky"
    monitor.load(faulty())
    monitor.start()
    monitor.load(record(TODAY))
    assert (monitor.after(), monitor.hook.refused) == ([CLEARED], 1)
    client = TestClient(create_app(monitor.service))
    assert "A message was set aside" in client.get("/").text
    assert "flare_notifications_set_aside 1.0" in client.get("/metrics").text


def test_a_redirect_is_no_delivery(monitor):
    monitor.hook.manner = "login_page"
    monitor.load(faulty())
    monitor.start()
    assert "a redirect, perhaps to a login page" in monitor.service.state.reach.sentence
    assert monitor.hook.beats == 0


def test_retry_after_is_kept_even_across_a_restart(monitor):
    monitor.hook.manner = "busy"
    monitor.load(faulty())
    monitor.start()
    monitor.hook.manner = "sound"
    assert monitor.after(minutes=29) == monitor.start() == []
    assert monitor.after(minutes=1) == [DRIFTING]


def test_a_corrected_url_takes_over_the_messages_that_wait(monitor):
    monitor.hook.manner = "expired"
    monitor.load(faulty())
    monitor.start()
    monitor.load(record(TODAY))
    hours_pass(monitor)
    corrected = monitor.hook.url.replace("s3cr3t", "renewed")
    assert monitor.start(notifications=[corrected]) == [DRIFTING, CLEARED]


def test_a_log_that_cannot_be_written_repeats_nothing(monitor, monkeypatch):
    class Full(io.StringIO):
        def write(self, _):
            raise OSError("No space left on device")

    monkeypatch.setattr(sys, "stderr", Full())
    monitor.load(faulty())
    monitor.start()
    hours_pass(monitor)
    assert monitor.hook.titles() == [DRIFTING]


def test_an_unforeseen_error_in_sending_shows_without_its_url(monitor, monkeypatch, capsys):
    def broken(*_, **__):
        raise ValueError(monitor.hook.url)

    monitor.load(faulty())
    with monkeypatch.context() as patch:
        patch.setattr(transport.Attempt, "request", broken)
        monitor.start()
    assert "(notification 1 (json): unexpected ValueError)" in monitor.service.state.reach.sentence
    assert "s3cr3t" not in capsys.readouterr().err
    assert monitor.after(minutes=1) == [DRIFTING]


def test_a_name_is_no_mention_or_link_in_mattermost(monitor):
    monitor.load(faulty(model="@channel [x](http://a.test)"))
    monitor.hook.titles = list
    monitor.start(notifications=[f"mmost://{monitor.hook.address}/{'t' * 26}"])
    (message,) = monitor.hook.received
    assert not any(live in message["text"] for live in ("@channel", "](http://a", "http://a"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_every_alert_reaches_every_sound_receiver_once_and_in_order(monitor, seed):
    """Two receivers are sound but for outages. The others change their manner at random."""
    draw, expected = random.Random(seed), []
    troubles = ("sound", "down", "late", "hung", "picky", "login_page", "malformed", "busy")
    with ExitStack() as stack:
        patchy, *troubled = (stack.enter_context(webhook()) for _ in range(4))
        urls = [each.url for each in (*troubled, patchy, monitor.hook)]
        monitor.start(notifications=urls)
        for model, event in (("a", "C1+"), ("b", "M1+"), ("c", "X1+")):
            for pairs, title in ((faulty(), DRIFTING), (record(TODAY), CLEARED)):
                patchy.down = draw.random() < 0.5
                for each in troubled:
                    each.manner = draw.choice(troubles)
                monitor.load(pairs.with_columns(model=pl.lit(model), event=pl.lit(event)))
                expected.append(title.replace("m M1+", f"{model} {event}"))
                monitor.after(minutes=draw.choice([1, 20, 200]))
                if draw.random() < 0.4:
                    monitor.start(notifications=urls)
        patchy.down = False
        for each in troubled:
            each.manner = "sound"
        hours_pass(monitor)
    assert alerts_in(monitor.hook.titles()) == alerts_in(patchy.titles()) == expected
    for each in troubled:
        heard = alerts_in(each.titles())
        assert max(Counter(heard).values()) <= 3
        assert heard == sorted(heard, key=expected.index)
