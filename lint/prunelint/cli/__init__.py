"""A module per command, and the one error handler."""
