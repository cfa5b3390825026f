"""The figures and sentences of the summary that opens a report."""
