"""Pinned public downloads and their readers."""
