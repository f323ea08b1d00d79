"""Verbs for hard predictions."""
