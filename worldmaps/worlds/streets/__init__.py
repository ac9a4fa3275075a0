"""Street worlds: a taxi that drives from an origin to a destination by compass directions."""
