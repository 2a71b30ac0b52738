ALTER TABLE mailboxes ADD COLUMN takes_reminders INTEGER NOT NULL DEFAULT 0;

-- The reminder files that may fire. Anything could have put a file in a project, so one without a row here does not.
CREATE TABLE reminders (
    path TEXT PRIMARY KEY,
    directory TEXT NOT NULL,
    host TEXT NOT NULL, -- empty until a host has found the session
    session_id TEXT NOT NULL,
    digest TEXT NOT NULL, -- of what it sends, and to whom
    options TEXT NOT NULL, -- JSON: its project's limits
    letter TEXT -- the key of a letter that may still be waiting
);

-- The runs since the user last wrote in a session, for a day.
CREATE TABLE reminder_runs (
    letter TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    started_at INTEGER NOT NULL
);

-- The latest news of each reminder, until the user next writes in its session.
CREATE TABLE reminder_notices (
    path TEXT PRIMARY KEY,
    directory TEXT NOT NULL,
    session_id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    text TEXT NOT NULL,
    is_shown INTEGER NOT NULL DEFAULT 0
);
