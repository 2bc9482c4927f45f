"""The coordinator's sites, tokens and jobs in SQLite. Commands change them while it runs."""

from fedpm_shared.store import ENTRIES

_FIRST = """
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

_SECOND = f"""
-- One row for each token. As with sites, a name can return.
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    secret_hash BLOB NOT NULL UNIQUE,
    created REAL NOT NULL,
    revoked INTEGER NOT NULL DEFAULT 0
);
{ENTRIES}
ALTER TABLE sites ADD on_hold INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD last_seen REAL NOT NULL DEFAULT 0;
ALTER TABLE sites ADD version TEXT NOT NULL DEFAULT '';
ALTER TABLE sites ADD entries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sites ADD receipt BLOB NOT NULL DEFAULT x'';
ALTER TABLE jobs ADD submitter TEXT NOT NULL DEFAULT 'operator';
ALTER TABLE jobs ADD changed REAL NOT NULL DEFAULT 0;
-- The release that started the job, which alone can go on with it.
ALTER TABLE jobs ADD started_by TEXT NOT NULL DEFAULT '';
CREATE INDEX jobs_by_state ON jobs (state);
UPDATE jobs SET started_by = '0.1.0/1' WHERE state != 'queued';
"""

FORMATS = (_FIRST, _SECOND)
