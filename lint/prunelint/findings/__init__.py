"""Turns a plan and a set of rules into the report record."""
