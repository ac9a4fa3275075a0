"""Records of runs, their storage, the jobs that do them, and the management commands."""
