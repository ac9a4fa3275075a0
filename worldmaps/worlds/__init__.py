"""The rules of each world."""
