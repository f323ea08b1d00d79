"""The search for weak slices, from `conditions` through `candidates` and `surprise` to `search`."""
