"""GitHub Discussions and Issues, through the GraphQL API."""
