"""Renders a ResourceSet as the Flux Operator does. `build.render` is the entry point."""
