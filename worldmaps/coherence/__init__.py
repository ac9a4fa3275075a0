"""The Myhill-Nerode tests and detours, for any world and any model."""
