"""The pictures of the toy worlds: what the rules allow, beside what a source does."""
