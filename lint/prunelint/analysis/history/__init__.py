"""Walks a history, for `audit` and `why`."""
