"""Readers of recorded sequences, one format a file."""
