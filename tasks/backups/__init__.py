"""A whole installation as one archive, which any database and any storage can take back."""
