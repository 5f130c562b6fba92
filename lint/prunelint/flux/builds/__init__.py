"""Builds each kind of owner's inventory from its source's artifact."""
