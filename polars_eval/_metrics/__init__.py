"""The registry of metrics and their arithmetic. Knows no table, and imports only the errors."""
