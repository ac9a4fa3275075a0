"""The pages, and the entry points: URLs, WSGI and the command line."""
