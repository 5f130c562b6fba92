"""A module and a page for each rule."""
