from monitor.charts.plot import Plot

__all__ = ["Plot"]
