"""Verbs for scores."""
