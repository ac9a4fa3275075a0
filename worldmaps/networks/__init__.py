"""Neural networks. Everything here but `shape` and `numberings` needs torch."""
