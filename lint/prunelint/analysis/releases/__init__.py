"""Looks into the Helm releases that a change removes or upgrades."""
