"""Plays scenarios to Flux's real controllers, and holds prunelint to the result: docs/lab.md."""
