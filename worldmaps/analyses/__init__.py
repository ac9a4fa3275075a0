"""One question about a source a file."""
