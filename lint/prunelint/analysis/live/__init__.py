"""Combines what a live cluster shows with what Git declares. Imported only for `--live`."""
