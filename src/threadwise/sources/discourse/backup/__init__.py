"""A Discourse backup."""
