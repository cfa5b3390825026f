"""What Prometheus reads: /metrics for the present, and an OpenMetrics file for the past."""

from monitor.metrics.endpoint import metrics_router

__all__ = ["metrics_router"]
