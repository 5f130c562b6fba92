"""YAML as kustomize reads it, and the identity of an object."""
