"""Fetches and renders Helm charts with the `helm` program. Start at `renderer.py`."""
