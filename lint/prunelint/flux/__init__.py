"""Builds a cluster's desired state, in the order that Flux's controllers do."""
