"""Runs side by side: the compare page, the leaderboards and the guide."""
