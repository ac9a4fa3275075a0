"""Finding the false streets that many rides need, and telling them from chance."""
