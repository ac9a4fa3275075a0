"""Timings, printed by `make bench`. Nothing here passes or fails."""
