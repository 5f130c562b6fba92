"""The opening table, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from prunelint.report.removals import HEADINGS, Row
from prunelint.report.style import bold, dim, wrapped
from prunelint.words import listing

_PIPE_WIDTH = 160
_NARROWEST_DATA = 32
_GAP = "  "


def lines(rows: Sequence[Row], width: int | None) -> Iterator[str]:
    """The rows in columns, or one below the other if the terminal is too narrow for that."""
    widths = [
        max(len(heading), *(len(line) for row in rows for line in row[column]))
        for column, heading in enumerate(HEADINGS[:-1])
    ]
    room = (width or _PIPE_WIDTH) - sum(widths) - len(_GAP) * len(widths)
    if room < (_NARROWEST_DATA if any(row.data for row in rows) else len(HEADINGS[-1])):
        for row in rows:
            yield from _stacked(row, width)
        return

    def in_columns(cells: Sequence[str]) -> str:
        return _GAP.join(map(str.ljust, cells, [*widths, 0])).rstrip()

    yield dim(in_columns(HEADINGS))
    for row in rows:
        data = [line for text in row.data for line in wrapped(text, room, hanging="  ")]
        for cells in zip_longest(*row[:-1], data or ["-"], fillvalue=""):
            yield in_columns(cells)


def _stacked(row: Row, width: int | None) -> Iterator[str]:
    yield from map(bold, row.what)
    where = listing(row.clusters, len(row.clusters))
    fields = [("Clusters", where), ("Objects", ", ".join(row.objects))]
    for name, text in [*fields, *(("Data", line) for line in row.data)]:
        yield from wrapped(text, width, f"  {name:10}", " " * 12)
