"""Verification and monitoring of solar-flare probability forecasts."""
