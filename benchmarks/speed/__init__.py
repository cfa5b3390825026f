"""Speed and memory, on simulated forecasts. Run `python -m benchmarks.speed`."""
