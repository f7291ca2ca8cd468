"""Taking in what Discourse and GitHub send, and keeping out what is private or another site's."""
