"""From a user's table to checked rows and the two tallies."""
