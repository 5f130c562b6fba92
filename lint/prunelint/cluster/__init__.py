"""A read-only view of a running cluster."""
