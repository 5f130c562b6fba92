"""The reports as data. Each module defines one JSON report; other formats are made from it."""
