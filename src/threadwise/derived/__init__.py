"""Everything that is computed from the posts, behind one protocol and one registry."""
