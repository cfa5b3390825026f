"""The mathematics: pure functions of pairs and counts, with no I/O and no clock."""
