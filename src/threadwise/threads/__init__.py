"""Whose turn each thread is, and which replies are answers."""
