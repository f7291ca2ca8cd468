"""Reading all of a community's words for a fit, with compiled kernels and a run of posts at a time."""
