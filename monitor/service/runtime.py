"""The running service: a scheduled cycle, and the state that its outputs are served from."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import structlog

from monitor.engine.admission import admit
from monitor.engine.blends import due_to_be_kept, keep_shown
from monitor.engine.derivation import prepare, stored_scoring
from monitor.engine.ingest import ingest
from monitor.engine.summary import Summary
from monitor.logs import cause_of
from monitor.records.batches import Batch, Trust
from monitor.records.days import Days, utc_now
from monitor.service.attempts import describe, longest_silence
from monitor.service.backfill import Backfill, archive_name
from monitor.service.catching_up import CatchingUp
from monitor.service.notifying import Notifier
from monitor.service.polling import TRY_THE_DEMO, Poll, Poller, Watcher
from monitor.service.reporting import Renderer, Reporter
from monitor.service.schedule import Schedule
from monitor.service.state import ServiceState
from monitor.settings import Settings, misspelt_models
from monitor.sources.feeds import folder, remote_feeds
from monitor.sources.http import Holds, StoppedError
from monitor.status.reading import Snapshot, take_snapshot
from monitor.store.database import Database, StoreError
from monitor.store.feeds import read_statuses
from monitor.store.leadership import Leadership
from monitor.store.outbox import read_outbox
from monitor.today.issued import corrections_due, read_corrections, read_issued

REFRESH_SECONDS = 2
NOTIFY_SECONDS = 3
REPORT_SECONDS = 10
STOP_SECONDS = 1.5
FROZEN_SECONDS = 20  # a database that leaves a question unanswered for this long is away
REPROVE_SECONDS = 15

_log = structlog.get_logger()


class Service:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        *,
        offline: bool,
        clock: Callable[[], datetime] = utc_now,
        keep_scoring: bool = False,
        render_report: Renderer | None = None,
    ) -> None:
        """With `keep_scoring`, it scores by the settings stored in the database, not its own."""
        self.database = database
        self.settings = settings
        self.offline = offline
        self.clock = clock
        self.state = ServiceState()
        self.notifier = Notifier(database, settings, clock)
        self._reporter = render_report and Reporter(
            database, settings, clock, self.notifier.delivery.receivers, render_report
        )
        own, silence = settings.feeds, longest_silence(settings)
        feeds = [feed for feed in remote_feeds(own, silence) if not offline]
        holds: Holds = {}
        self._poller = Poller(feeds, own, clock, holds)
        self._backfill = Backfill(database, feeds, own, clock, holds)
        self._catching_up = CatchingUp(bool(self._backfill.feeds))
        self._watcher = own.folder and Watcher(
            own.folder, own.interval_seconds, clock, own.folder_options, silence
        )
        self._feed_names = [
            *(feed.name for feed in feeds),
            *([folder.NAME] if own.folder else []),
            *map(archive_name, self._backfill.feeds),
        ]
        self._scoring = None if keep_scoring else settings.scoring
        self._leadership = Leadership(database)
        self._swapping = threading.Lock()
        self._refreshing = threading.Lock()
        self._correcting = threading.Lock()
        self._faults: dict[str, str | None] = {}
        self._pinged_at: float | None = None  # while the answer is awaited
        self._schedule = Schedule()
        self._schedule.add(self.refresh, REFRESH_SECONDS)
        self._schedule.add(self.cycle, own.interval_seconds)
        self._schedule.add(self.fill_history, None)
        self._schedule.add(self.correct, REFRESH_SECONDS)
        self._schedule.add(self.notify, NOTIFY_SECONDS)
        self._schedule.add(self.ping, REFRESH_SECONDS)
        self._schedule.add(self.watch_itself, NOTIFY_SECONDS)
        self._schedule.add(self.retry_writing, REPROVE_SECONDS)
        self._schedule.add(self.keep_consensus, REFRESH_SECONDS)
        if self._reporter:
            self._schedule.add(self.send_reports, REPORT_SECONDS)
        if self._watcher:
            self._schedule.add(self.watch_folder, REFRESH_SECONDS)

    def start(self) -> None:
        """Returns once there is a snapshot to serve; a database that cannot be used raises."""
        self._read_database()
        self._log_role()
        self._swap(reach=self.notifier.reach(self.state))
        self._schedule.wake(self.cycle)
        self._schedule.wake(self.watch_folder)
        self._schedule.wake(self.correct)
        self._schedule.start()

    def stop(self) -> bool:
        """Returns promptly: False if work is still under way, such as a wait for a lock."""
        if idle := self._schedule.stop(STOP_SECONDS) and self.notifier.delivery.wait(STOP_SECONDS):
            self._leadership.release()
        return idle

    def cycle(self) -> None:
        """Poll the feeds if this replica leads, and serve the result."""
        began = time.monotonic()
        with self._surviving("cycle"):
            self._read_database()
            if self.state.leader:
                poll = Poll()
                self._prove_writable()
                self._poller.poll(self.database, self._schedule.stopping, poll)
                self._log_poll(poll)
                self._read_database()
                self._schedule.wake(self.fill_history)
                self._log_misspelt_models()
                self._swap(cycle_ended_at=self.clock(), cycle_seconds=time.monotonic() - began)

    def retry_writing(self) -> None:
        if self.state.write_error:
            with suppress(StoreError):
                self._prove_writable()
                self._schedule.wake(self.cycle)

    def _prove_writable(self) -> None:
        """A cycle with nothing to store would otherwise succeed on a full disk."""
        try:
            self.database.prove_writable()
        except StoreError as error:
            self._swap(write_error=str(error))
            raise
        self._swap(write_error=None)

    def ping(self) -> None:
        """A frozen server raises no error, so `watch_itself` times this."""
        self._pinged_at = time.monotonic()
        with suppress(StoreError), self.database.read() as connection:
            stored_scoring(connection)
        self._pinged_at = None

    def watch_itself(self) -> None:
        """It never touches the database, and so goes on when every other task hangs."""
        asked = self._pinged_at
        if asked and time.monotonic() - asked > FROZEN_SECONDS and not self.state.database_error:
            cause = f"database {self.database.name}: no answer for {FROZEN_SECONDS} seconds"
            _log.error("serving the last snapshot", cause=cause)
            self._swap(database_error=cause)
        self.notifier.watch_monitor(self.state)

    def watch_folder(self) -> None:
        if self._watcher and self.state.leader and not self.state.database_error:
            with self._surviving("watching the folder"):
                poll = Poll()
                try:
                    self._watcher.poll(self.database, poll)
                except StoreError as error:
                    self._swap(write_error=str(error))
                    raise
                if poll.statuses:
                    self._log_poll(poll)
                    self.refresh()

    def fill_history(self) -> None:
        """Pull what the archives hold and the database lacks: history, and any time missed."""
        history, today = timedelta(self.settings.feeds.backfill_days), self.clock().date()
        periods = {
            feed.name: Days(feed.watched_since(today) - history, today)
            for feed in self.state.feeds
            if feed.name in self._backfill.feeds
        }
        if not periods or not self.state.leader or self._poller.cut_off:
            self._catching_up.note_backfill(pulled=False)
            return
        with self._surviving("backfill"):
            try:
                report = self._backfill.run(periods, self._note_progress, self._schedule.stopping)
                self.refresh()
            finally:
                self._catching_up.note_backfill(pulled=self.state.backfill is not None)
                self._swap(backfill=None)
            for name, archive in report.archives.items():
                self._log_fault(archive_name(name), describe(archive.errors))
            if pieces := sum(archive.found for archive in report.archives.values()):
                _log.info("pulled from the archives", pieces=pieces)

    def correct(self) -> None:
        """Work out today's corrections. They take whole histories, so no cycle waits for them."""
        with self._correcting:
            issued, known = self.state.issued, self.state.corrections
            if corrections_due(issued, known) and not self.state.database_error:
                with self._surviving("correcting"), self.database.read() as connection:
                    self._swap(corrections=read_corrections(connection, issued, known))

    def keep_consensus(self) -> None:
        """Record what is shown once a deadline has passed, unless it is known to be out of date."""
        state = self.state
        if not (state.leader and state.cycle_ended_at) or state.database_error or state.alerts_held:
            return
        with self._surviving("keeping the consensus"):
            with self.database.read() as connection:
                due = due_to_be_kept(connection, self.clock())
            if due and not state.write_error:
                with self.database.write() as connection:
                    keep_shown(connection, self.clock())

    def send_reports(self) -> None:
        if self._reporter:
            with self._surviving("writing the month's report"):
                self._reporter.run(self.state, self.notifier.page_url)

    def notify(self) -> None:
        """Send what has changed. Whatever fails is tried again the next time."""
        if self.settings.notifications:
            self.refresh()  # so that a new leader never announces an old snapshot
            self.correct()  # a message gives today's corrected figure
            stopping = self._schedule.stopping
            self.notifier.run(self.state, lambda: self.state.leader and not stopping.is_set())
        self._swap(reach=self.notifier.reach(self.state))

    def receive(
        self, batch: Batch, arrived_at: datetime | None = None, wait_seconds: float | None = None
    ) -> Summary:
        """Store forecasts that were pushed. Any replica does so, and judges them by their arrival.

        Raises StoreError if other writers keep it waiting for longer than `wait_seconds`.
        """
        now = arrived_at or self.clock()
        with self.database.write(wait_seconds) as connection:
            admitted = admit(connection, replace(batch, trust=Trust.ARRIVAL), now)
            summary = ingest(connection, [admitted], now)
        self._schedule.wake(self.refresh)
        return summary

    def refresh(self) -> None:
        """Pick up whatever any process has stored. On failure the last snapshot stays."""
        before = self.state
        try:
            self._read_database()
        except Exception as error:
            if (cause := cause_of(error)) != before.database_error:
                _log.error("serving the last snapshot", cause=cause)
            self._swap(database_error=cause)
            return
        if before.database_error:
            _log.info("the database is back")
        if before.database_error or (self.state.leader and not before.leader):
            self._schedule.wake(self.cycle)

    def _read_database(self) -> None:
        with self._refreshing:
            leader, last = self._leadership.claim(), self.state.snapshot
            self._swap(leader=leader)
            if not leader:
                self._catching_up.start_over()
            prepare(self.database, self._scoring if leader else None)
            with self.database.read() as connection:
                snapshot = take_snapshot(connection, self.settings.confidence, last)
                issued = read_issued(connection, snapshot, self.clock(), self.state.issued)
                statuses = read_statuses(connection)
                outbox = (*read_outbox(connection), *self.notifier.delivery.unstored())
                catching_up = leader and self._catching_up.is_under_way(connection, self.clock())
            self._swap(
                snapshot=snapshot,
                issued=issued,
                feeds=tuple(statuses[name] for name in self._feed_names if name in statuses),
                refreshed_at=self.clock(),
                database_error=None,
                catching_up=catching_up,
                rescored_at=_rescored_at(self.state, snapshot, self.clock()),
                outbox=outbox,
            )
            _log_turns(last, snapshot)

    def _note_progress(self, done: int, total: int) -> None:
        if not self.state.leader:
            raise StoppedError
        if self.state.backfill is None:
            _log.info("pulling from the archives, newest month first", pieces=total)
        self._swap(backfill=(done, total))

    @contextmanager
    def _surviving(self, task: str) -> Iterator[None]:
        """Carry on after a failure. Nothing is lost, since what was not stored is fetched again."""
        earlier = self._faults.pop(task, None)
        try:
            yield
        except StoppedError:
            pass
        except Exception as error:
            if (cause := cause_of(error)) != earlier:
                _log.error("task failed", task=task, cause=cause)
            self._faults[task] = cause
            with self._swapping:
                self.state = replace(self.state, cycle_failures=self.state.cycle_failures + 1)

    def _log_role(self) -> None:
        with self.database.read() as connection:
            stored = stored_scoring(connection)
        if not self.state.leader:
            _log.info("another service leads, so this one serves and does not poll")
        if stored != self.settings.scoring:
            scoring = stored.model_dump_json(exclude_defaults=True)
            if self._scoring is None:
                _log.info("keeping the database's scoring settings", scoring=scoring)
            else:
                _log.warning("its own scoring settings apply only once it leads", scoring=scoring)

    def _log_misspelt_models(self) -> None:
        for doubt in misspelt_models(self.settings, self.state.snapshot.models):
            if doubt not in self._faults:
                _log.warning("check the settings", cause=doubt)
            self._faults[doubt] = doubt

    def _log_poll(self, poll: Poll) -> None:
        cut_off = self._poller.cut_off
        if cut_off and cut_off != self._faults.get(""):
            _log.warning("no feed can be reached", cause=cut_off, hint=TRY_THE_DEMO)
        self._faults[""] = cut_off
        for name, status in poll.statuses.items():
            if not cut_off or name == folder.NAME:
                self._log_fault(name, status.error)
        summary = poll.summary
        counts = summary.forecasts + summary.pairs + summary.flares + summary.daily_counts
        del counts["unchanged"]
        if counts:
            _log.info("stored records", **counts)
        if folder.NAME in poll.statuses:
            for why, rows in summary.skipped.items():
                _log.warning("skipped", feed=folder.NAME, rows=rows, cause=why)

    def _log_fault(self, feed: str, cause: str | None) -> None:
        """A fault is logged when it begins, changes or ends, and not at every poll."""
        if cause and cause != self._faults.get(feed):
            _log.warning("feed failed", feed=feed, cause=cause)
        elif self._faults.get(feed) and not cause:
            _log.info("feed recovered", feed=feed)
        self._faults[feed] = cause

    def _swap(self, **changes: Any) -> None:
        with self._swapping:
            self.state = replace(self.state, **changes)


def _rescored_at(state: ServiceState, snapshot: Snapshot, now: datetime) -> Mapping[str, datetime]:
    if snapshot is state.snapshot:
        return state.rescored_at
    before, after = (
        {(view.key, int(view.windows["all"].counts.total_pairs)) for view in each.series}
        for each in (state.snapshot, snapshot)
    )
    return {**state.rescored_at, **{key.model: now for key, _ in before ^ after}}


def _log_turns(last: Snapshot, snapshot: Snapshot) -> None:
    alerts = {view.key: view.state for view in last.series if view.unreliable}
    for view in snapshot.series:
        if view.unreliable and alerts.get(view.key) != view.state:
            _log.warning("alert", state=view.state.value, explanation=view.explanation)
        elif not view.unreliable and view.key in alerts:
            _log.info("alert cleared", state=view.state.value, explanation=view.explanation)
