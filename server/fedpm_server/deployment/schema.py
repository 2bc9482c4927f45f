"""The coordinator's sites and jobs in SQLite. Commands change them while the server runs."""

SCHEMA = """
-- One row for each invite. A name can return, after its key was revoked, as a new row.
CREATE TABLE IF NOT EXISTS sites (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    secret_hash BLOB NOT NULL UNIQUE,
    expires REAL NOT NULL,
    identity BLOB UNIQUE,
    revoked INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    membership TEXT NOT NULL,
    out TEXT NOT NULL,
    submitted REAL NOT NULL,
    state TEXT NOT NULL,
    error TEXT NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS files (
    job TEXT NOT NULL,
    name TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (job, name)
);
-- The sites that a job asks, and whether each has heard how it ended.
CREATE TABLE IF NOT EXISTS asked (
    site INTEGER NOT NULL,
    job TEXT NOT NULL,
    told INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (site, job)
);
"""
