"""The roster, asks, their delivery, and what came of them."""
