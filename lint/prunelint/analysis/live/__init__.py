"""Lays what a cluster shows over what Git shows. Imported only for `--live`."""
