"""What Prometheus reads: /metrics for the present, and an OpenMetrics file for the past."""
