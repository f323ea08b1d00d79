"""From a request and a user's table to tallies. May import `_tally` and what it does, no verb."""
