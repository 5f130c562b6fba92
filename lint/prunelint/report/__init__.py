"""A module per output format, each made from the record alone."""
