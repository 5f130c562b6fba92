"""Turns a plan and a set of rules into the records of a report."""
