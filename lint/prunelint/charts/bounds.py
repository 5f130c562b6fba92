"""Bounds on charts and on Helm. docs/charts.md lists them."""

ARCHIVE_BYTES = 16 * 2**20
UNPACKED_BYTES = 100 * 2**20
FILES = 20_000
NESTED_ARCHIVES = 8
INDEX_BYTES = 64 * 2**20
REDIRECTS = 5
DOWNLOAD_BYTES = 256 * 2**20  # all that is received for one chart
DOWNLOAD_SECONDS = 120.0
SILENT_SECONDS = 20.0
RENDER_SECONDS = 30.0
MEMORY_BYTES = 2**30
OUTPUT_BYTES = 64 * 2**20
