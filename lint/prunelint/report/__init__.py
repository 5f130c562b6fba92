"""Renders a command's report in each output format, from its record alone."""
