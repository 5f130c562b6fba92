"""The opening table, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from prunelint.report.plain import printable
from prunelint.report.removals import HEADINGS, Row
from prunelint.report.style import bold, dim, wrapped

_PIPE_WIDTH = 160
_CELL_WIDTH = 34
_NARROWEST_DATA = 32
_GAP = "  "


def lines(rows: Sequence[Row], width: int | None) -> Iterator[str]:
    """The rows in columns, or one below the other if the terminal is too narrow for that."""
    cells = [
        ([row.what], wrapped(row.clusters, _CELL_WIDTH), wrapped(row.objects, _CELL_WIDTH))
        for row in rows
    ]
    widths = [
        max(len(heading), *(len(line) for row in cells for line in row[column]))
        for column, heading in enumerate(HEADINGS[:-1])
    ]
    room = (width or _PIPE_WIDTH) - sum(widths) - len(_GAP) * len(widths)
    if room < (_NARROWEST_DATA if any(row.data for row in rows) else len(HEADINGS[-1])):
        for row in rows:
            yield from _stacked(row, width)
        return

    def in_columns(texts: Sequence[str]) -> str:
        return _GAP.join(map(str.ljust, texts, [*widths, 0])).rstrip()

    yield dim(in_columns(HEADINGS))
    for row, first in zip(rows, cells, strict=True):
        data = [line for text in row.data for line in wrapped(text, room, hanging="  ")]
        # A line may start in any column, so it is escaped again as a whole.
        for texts in zip_longest(*first, data or ["-"], fillvalue=""):
            yield printable(in_columns(texts))


def _stacked(row: Row, width: int | None) -> Iterator[str]:
    yield bold(row.what)
    fields = [("Clusters", row.clusters), ("Objects", row.objects)]
    for name, text in [*fields, *(("Data", line) for line in row.data)]:
        yield from wrapped(text, width, f"  {name:10}", " " * 12)
