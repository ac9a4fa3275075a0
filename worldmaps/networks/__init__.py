"""Neural networks. Everything here but `shape` needs torch."""
