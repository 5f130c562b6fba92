"""Says what Flux will do with everything that a change removes."""

__version__ = "0.1.0"
