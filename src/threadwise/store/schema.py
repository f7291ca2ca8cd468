"""The database's tables, as one migration for each format version."""

import sqlite3
from pathlib import Path

from threadwise.store.format_1 import move_from_format_1

_VERSION_1 = """
CREATE TABLE changes (last INTEGER NOT NULL);
INSERT INTO changes VALUES (0);

CREATE TABLE sites (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

CREATE TABLE posts (
    position INTEGER PRIMARY KEY,  -- the source's order
    id TEXT NOT NULL UNIQUE,
    parent_id TEXT,
    author TEXT,
    created INTEGER NOT NULL,      -- milliseconds since 1970, UTC
    score INTEGER,
    accepted INTEGER,
    closed INTEGER,
    is_answer INTEGER,             -- the source's label
    site INTEGER,
    added INTEGER NOT NULL,        -- change numbers
    changed INTEGER NOT NULL,
    tags TEXT,
    category TEXT,
    author_name TEXT,              -- only where there is no author
    title TEXT,
    url TEXT
);
CREATE INDEX posts_by_parent ON posts (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX posts_by_author ON posts (author) WHERE author IS NOT NULL;
CREATE INDEX posts_by_time ON posts (created);
CREATE INDEX posts_by_change ON posts (changed);

-- Apart from the posts, so that a scan which needs no text reads none.
CREATE TABLE bodies (position INTEGER PRIMARY KEY, body TEXT);

CREATE TABLE tombstones (id TEXT PRIMARY KEY, changed INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX tombstones_by_change ON tombstones (changed);

CREATE TABLE names (author TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE labels (id TEXT PRIMARY KEY, is_answer INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE exclusions (author TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE records (kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID;
"""

# Every time is in milliseconds since 1970, UTC.
_VERSION_2 = """
CREATE TABLE community (
    identity TEXT NOT NULL,        -- shared with its backups
    salt TEXT NOT NULL,            -- of every digest
    epoch TEXT NOT NULL,           -- changes when all that was derived must be dropped
    arrangement TEXT NOT NULL DEFAULT '',  -- changes when a topic is named, merged or hidden
    last_erasure INTEGER NOT NULL DEFAULT 0,
    synthetic INTEGER NOT NULL DEFAULT 0,
    last_synced INTEGER            -- with a live site, by a fetch or a webhook
);
INSERT INTO community (identity, salt, epoch)
VALUES (hex(randomblob(16)), hex(randomblob(16)), hex(randomblob(8)));

ALTER TABLE posts ADD COLUMN account TEXT;
ALTER TABLE posts ADD COLUMN reply_to TEXT;
ALTER TABLE posts ADD COLUMN private INTEGER;
-- Threads that changed though none of their present posts did, as when a reply left.
CREATE TABLE touched_threads (thread TEXT PRIMARY KEY, changed INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX touched_threads_by_change ON touched_threads (changed);

ALTER TABLE sites ADD COLUMN prefix TEXT NOT NULL DEFAULT '';
ALTER TABLE sites ADD COLUMN timezone TEXT;
ALTER TABLE sites ADD COLUMN answers_only INTEGER NOT NULL DEFAULT 0;
-- How many posts it was given, how many of them Stack Exchange's, and how many when it was last judged.
ALTER TABLE sites ADD COLUMN given INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN from_stack_exchange INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD COLUMN judged_at INTEGER NOT NULL DEFAULT 0;
CREATE TABLE site_addresses (address TEXT PRIMARY KEY, site INTEGER NOT NULL) WITHOUT ROWID;

ALTER TABLE names ADD COLUMN named_at INTEGER NOT NULL DEFAULT 0;
CREATE TABLE accounts (
    site INTEGER, account TEXT, author TEXT NOT NULL, named_at INTEGER NOT NULL, PRIMARY KEY (site, account)
) WITHOUT ROWID;
CREATE INDEX accounts_by_author ON accounts (author);
CREATE TABLE former_names (
    digest TEXT, author TEXT, is_username INTEGER NOT NULL, PRIMARY KEY (digest, author)
) WITHOUT ROWID;

CREATE TABLE sources (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    remembered INTEGER,            -- its place among those that are synced
    options TEXT,
    stamp TEXT,                    -- of a file, as it was last read
    chosen_site TEXT,
    cursor TEXT,
    numbered_apart INTEGER,        -- whether its replies' ids are counted apart from its questions'
    read_with TEXT,                -- the tables, in JSON, that it is never read without
    dump_of INTEGER,               -- the site that it is a dump of
    pass INTEGER NOT NULL DEFAULT 0  -- how often it was read from its start
);
-- What a site's last backup says of its threads, from which a sync goes on.
CREATE TABLE handovers (site INTEGER PRIMARY KEY, name TEXT NOT NULL, content TEXT NOT NULL);
-- The sources that each post came from, with their last pass that had it.
CREATE TABLE deliveries (
    position INTEGER, source INTEGER, pass INTEGER NOT NULL, PRIMARY KEY (position, source)
) WITHOUT ROWID;

-- Links between questions that a source lists apart from its posts.
CREATE TABLE given_links (
    thread TEXT, target TEXT, made INTEGER NOT NULL, PRIMARY KEY (thread, target)
) WITHOUT ROWID;

CREATE TABLE erased_users (digest TEXT, kind TEXT, PRIMARY KEY (digest, kind)) WITHOUT ROWID;
CREATE TABLE erased_posts (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE deleted_posts (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- Dismissed if `until` is null, and otherwise snoozed.
CREATE TABLE marks (
    question TEXT, mark TEXT, made INTEGER NOT NULL, until INTEGER, PRIMARY KEY (question, mark)
);
CREATE TABLE asks (
    question TEXT, author TEXT, made INTEGER NOT NULL, until INTEGER NOT NULL, PRIMARY KEY (question, author)
);
-- Entries of the looks-solved and buried lists that are done or skipped.
CREATE TABLE reviews (kind TEXT, thread TEXT, state TEXT NOT NULL, PRIMARY KEY (kind, thread)) WITHOUT ROWID;
CREATE TABLE corrections (
    thread TEXT, after TEXT, status TEXT NOT NULL, made INTEGER NOT NULL, PRIMARY KEY (thread, after)
);
CREATE TABLE roster (
    author TEXT PRIMARY KEY, role TEXT, weekly_limit INTEGER, subjects TEXT, away_until INTEGER, address TEXT
);
CREATE TABLE suspensions (author TEXT PRIMARY KEY, until INTEGER NOT NULL);
-- Each is null until it is set.
CREATE TABLE terms (wait_seconds REAL, least_chance REAL);
INSERT INTO terms VALUES (NULL, NULL);
CREATE TABLE holdouts (
    started INTEGER PRIMARY KEY, ended INTEGER, share REAL NOT NULL, wait_seconds REAL NOT NULL
);

CREATE TABLE outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    author TEXT,                   -- null for a team's channel
    team TEXT,                     -- the digest of that channel's address
    address TEXT NOT NULL,         -- masked
    questions TEXT NOT NULL,
    state TEXT NOT NULL,
    tried INTEGER NOT NULL,
    until INTEGER NOT NULL,        -- the end of its questions' rest
    failure TEXT
);
-- When sending first and last ran in each hour of the day.
CREATE TABLE sending_hours (hour INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL);
CREATE TABLE categories (name TEXT PRIMARY KEY, for_questions INTEGER NOT NULL, guessed INTEGER NOT NULL);
CREATE TABLE topic_names (name TEXT PRIMARY KEY, signature TEXT NOT NULL, topic INTEGER);
CREATE TABLE topic_choices (topic INTEGER PRIMARY KEY, hidden INTEGER NOT NULL, merged_into INTEGER);
CREATE TABLE topic_lineage (
    numbering TEXT NOT NULL, last_change INTEGER NOT NULL, numbers INTEGER NOT NULL, retired TEXT NOT NULL,
    labels TEXT NOT NULL,
    placements BLOB NOT NULL       -- an Arrow table of each post's id and topic
);
CREATE TABLE fit_options (options TEXT NOT NULL, fit TEXT NOT NULL);
CREATE TABLE sign_outs (session TEXT PRIMARY KEY, until INTEGER NOT NULL) WITHOUT ROWID;
-- What the models that a refit may keep were trained on.
CREATE TABLE training (record TEXT NOT NULL);
CREATE TABLE backtests (name TEXT PRIMARY KEY, result TEXT NOT NULL);

CREATE TABLE webhook_subjects (subject TEXT PRIMARY KEY, seen TEXT, gone TEXT) WITHOUT ROWID;
CREATE TABLE webhook_sites (service TEXT PRIMARY KEY, address TEXT NOT NULL);
CREATE TABLE webhook_threads (id TEXT PRIMARY KEY, category TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE webhook_repositories (address TEXT PRIMARY KEY, number TEXT NOT NULL);
-- A number follows its forum's address and a space, where that is known.
CREATE TABLE forum_categories (number TEXT PRIMARY KEY, category TEXT NOT NULL, asked REAL NOT NULL);

-- The file in models/ that holds each kind of derived data. A file that is not named here is not used.
CREATE TABLE saved_models (
    kind TEXT PRIMARY KEY, file TEXT NOT NULL, last_change INTEGER NOT NULL, saved INTEGER NOT NULL
);
"""

_STATEMENTS = [_VERSION_1, _VERSION_2]
FORMAT_VERSION = len(_STATEMENTS)


def stored_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def drop_indexes(connection: sqlite3.Connection) -> list[str]:
    """Drop the posts' indexes, but for that of their ids, and give the statements that build them again."""
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = 'posts' AND sql NOT NULL"
    indexes = dict(connection.execute(query).fetchall())
    for name in indexes:
        connection.execute(f"DROP INDEX {name}")
    return list(indexes.values())


def migrate(connection: sqlite3.Connection, folder: Path) -> None:
    """Bring the database of the community in `folder` up to this version, in the caller's transaction."""
    for version in range(stored_version(connection), FORMAT_VERSION):
        # One statement at a time, because `executescript` would commit.
        for statement in _STATEMENTS[version].split(";\n"):
            connection.execute(statement)
        if version == 1:
            move_from_format_1(connection, folder)
        connection.execute(f"PRAGMA user_version = {version + 1}")
