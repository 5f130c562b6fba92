"""Chooses what to compare, and reads commits, the index and the working tree as Snapshots."""
