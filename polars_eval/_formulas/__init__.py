"""Each metric's arithmetic, written once, with no knowledge of frames or checks."""
