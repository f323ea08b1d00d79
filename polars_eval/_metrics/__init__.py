"""The registry of metrics and their arithmetic. May import `_options` and `_errors`."""
