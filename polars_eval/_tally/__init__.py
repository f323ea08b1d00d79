"""What an engine gives and a verb takes. May import `_inputs` and `_metrics`, and no engine."""
