"""Finding what was said before: search, links, similar threads and recurring questions."""
