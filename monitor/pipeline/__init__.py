"""From records to verdicts: pairing, histograms, the timeline and the snapshot."""
