"""The wording that the terminal, the pages, the API and messages share. No logic reads what it makes."""
