"""Readers that turn bytes into records, and the feeds that fetch those bytes."""
