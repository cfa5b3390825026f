"""/metrics. A scrape reads the service's state: it makes no query and waits for no cycle."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Header, Response
from prometheus_client import (
    CollectorRegistry,
    GCCollector,
    Metric,
    PlatformCollector,
    ProcessCollector,
)
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from monitor.metrics.operation import operation_metrics
from monitor.metrics.series import figure_metrics, verdict_metrics
from monitor.service.runtime import Service
from monitor.status.reading import Snapshot

FIGURES_WAIT_SECONDS = 2.0  # after this, a scrape gets the previous snapshot's figures

_Encoder = Callable[[Collector], bytes]
_OfSnapshot = Callable[[Snapshot], Iterable[Metric]]


def metrics_router(service: Service) -> APIRouter:
    router, settings = APIRouter(), service.settings
    live = _registry(lambda: operation_metrics(service.state, settings, service.clock()))
    for collector in (ProcessCollector, PlatformCollector, GCCollector):
        collector(registry=live)
    # Each is kept for each format. Verdicts are always current, and figures may lag by a scrape.
    verdicts = defaultdict[str, _Encoded](lambda: _Encoded(lambda s: verdict_metrics(s.series)))
    figures = defaultdict[str, _Encoded](
        lambda: _Encoded(lambda s: figure_metrics(s.series, settings.confidence))
    )

    @router.get("/metrics", include_in_schema=False)
    def metrics(
        accept: Annotated[str, Header()] = "", user_agent: Annotated[str, Header()] = ""
    ) -> Response:
        if user_agent.startswith("Prometheus/"):
            service.notifier.scraped_at = service.clock()
        encode, content_type = choose_encoder(accept)
        form = content_type.partition(";")[0]
        parts = (
            figures[form].soon(service.state.snapshot, encode),
            verdicts[form].now(service.state.snapshot, encode),
            encode(live),
        )
        return Response(b"".join(parts), headers={"Content-Type": content_type, "Vary": "Accept"})

    return router


class _Encoded:
    """Metrics that change only with the snapshot, and so are encoded once for each.

    Nothing is worked out until it is scraped, so a service with no Prometheus never pays for it.
    """

    def __init__(self, families: _OfSnapshot) -> None:
        self._families = families
        self._snapshot: Snapshot | None = None
        self._text = b""
        self._encoding, self._starting = threading.Lock(), threading.Lock()
        self._worker, self._deadline = threading.Thread(), 0.0

    def now(self, snapshot: Snapshot, encode: _Encoder) -> bytes:
        with self._encoding:  # scrapes that arrive together share the work
            if snapshot is not self._snapshot:
                text = encode(_registry(lambda: self._families(snapshot)))
                # Only the last part of a scrape may carry OpenMetrics' closing line.
                self._text, self._snapshot = text.removesuffix(b"# EOF\n"), snapshot
            return self._text

    def soon(self, snapshot: Snapshot, encode: _Encoder) -> bytes:
        """If the work takes long it goes on in the background, and the last text is returned."""
        with self._starting:
            if snapshot is not self._snapshot and not self._worker.is_alive():
                self._worker = threading.Thread(
                    target=self.now, args=(snapshot, encode), daemon=True
                )
                self._worker.start()
                self._deadline = time.monotonic() + FIGURES_WAIT_SECONDS
            worker, deadline = self._worker, self._deadline
        worker.join(deadline - time.monotonic())
        return self._text


@dataclass(eq=False)
class _Families(Collector):
    families: Callable[[], Iterable[Metric]]

    def collect(self) -> Iterable[Metric]:
        return (family for family in self.families() if family.samples)


def _registry(families: Callable[[], Iterable[Metric]]) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Families(families))
    return registry
