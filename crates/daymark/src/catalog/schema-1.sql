-- Format 1. A later format is a further file, so this one never changes.
-- It is written for PostgreSQL; schema.rs respells the types for SQLite.

-- One row. Every writer locks it first, so revisions are in the order of their commits.
CREATE TABLE daymark (
    format BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    last_id BIGINT NOT NULL,
    neural TEXT -- NULL while neural features are off; else the folder of their weights, or '' for Hugging Face's cache
);
INSERT INTO daymark VALUES (0, 0, 0, NULL);

-- The user's data.

CREATE TABLE landmarks (
    id BIGINT PRIMARY KEY,
    name TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL,
    last_view BIGINT NOT NULL,
    removed BIGINT NOT NULL, -- 0 while it is live, else the revision that removed it
    lat DOUBLE PRECISION,
    lon DOUBLE PRECISION,
    radius_m DOUBLE PRECISION,
    annotation TEXT NOT NULL, -- JSON
    words TEXT NOT NULL, -- the name and titles in lower case, to search
    x DOUBLE PRECISION, -- its place on the unit sphere, to search
    y DOUBLE PRECISION,
    z DOUBLE PRECISION
);
CREATE UNIQUE INDEX landmarks_by_name ON landmarks (name, removed);
CREATE INDEX landmarks_by_place ON landmarks (z, x, y);

CREATE TABLE photos (
    sha256 TEXT COLLATE "C" PRIMARY KEY,
    bytes BYTEA NOT NULL -- the file as it was given
);

CREATE TABLE views (
    id BIGINT PRIMARY KEY,
    landmark BIGINT NOT NULL REFERENCES landmarks ON DELETE CASCADE,
    number BIGINT NOT NULL,
    photo TEXT COLLATE "C" NOT NULL REFERENCES photos,
    source TEXT NOT NULL,
    width BIGINT NOT NULL,
    height BIGINT NOT NULL,
    region TEXT NOT NULL, -- JSON
    lat DOUBLE PRECISION,
    lon DOUBLE PRECISION,
    UNIQUE (landmark, number)
);
CREATE INDEX views_by_photo ON views (photo);

-- The change log: each landmark's latest change, purged landmarks included.
CREATE TABLE changes (
    landmark BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL
);
CREATE INDEX changes_by_revision ON changes (revision);

-- The cache. Any row can be deleted, and is then derived again.

CREATE TABLE parts (
    view_id BIGINT NOT NULL REFERENCES views ON DELETE CASCADE,
    name TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL,
    checksum BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (view_id, name)
);

CREATE TABLE blobs (
    name TEXT COLLATE "C" PRIMARY KEY,
    checksum BIGINT NOT NULL,
    bytes BYTEA NOT NULL
);
