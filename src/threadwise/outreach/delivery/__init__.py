"""Getting a message to its address, once."""
