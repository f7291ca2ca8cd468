"""Plain classes that do the work behind `Community`. Each is handed what it needs."""
