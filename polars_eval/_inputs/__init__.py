"""Arguments, read and checked once, into a request for any engine. May import `_metrics`."""
