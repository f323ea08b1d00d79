"""The search for rows on which a model does worse: `conditions`, then `candidates` and `search`."""
