"""Othello: games as the squares played, with no token for a pass."""
