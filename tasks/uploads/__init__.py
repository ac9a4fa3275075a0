"""Users' own models, sequences and maps: receiving, importing, correcting and deleting them."""
