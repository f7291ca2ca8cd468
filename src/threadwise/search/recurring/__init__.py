"""Questions that keep being asked, and those that are suddenly asked beyond chance."""
