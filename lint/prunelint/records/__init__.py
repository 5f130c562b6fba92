"""The reports as data. Each record is a JSON report, and every other format is made from it."""
