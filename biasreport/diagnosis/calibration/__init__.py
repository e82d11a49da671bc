"""What a calibration adds: a ladder of its own, limits, weights and findings."""
