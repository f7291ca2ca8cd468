"""Earlier threads that may answer a question."""
