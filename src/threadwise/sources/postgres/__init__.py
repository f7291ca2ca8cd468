"""The text that pg_dump writes, alone or in a Discourse backup, read without PostgreSQL."""
