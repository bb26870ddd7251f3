"""The tables, and the steps that bring an older store up to date."""

from forwarder.store.base import Db
from forwarder.yamlfile import UsageError

# A store's format version is the number of steps that it has had. To change the format, add a step: a released
# one is never edited. {key} is an integer key that we choose, and {serial} one that the database counts up.
STEPS = [
    """
    -- The log. Its one-row head is locked by whoever appends, so events become visible in the order of their numbers.
    CREATE TABLE head (events BIGINT NOT NULL, bytes BIGINT NOT NULL, id_serial BIGINT NOT NULL, seals BIGINT NOT NULL);
    INSERT INTO head VALUES (0, 0, 0, 0);
    CREATE TABLE blocks (last {key}, count INTEGER NOT NULL, received BIGINT NOT NULL, bytes_before BIGINT NOT NULL,
        conversations BYTEA NOT NULL, data BYTEA NOT NULL);
    CREATE INDEX blocks_by_time ON blocks (received);
    CREATE TABLE readers (name TEXT PRIMARY KEY, epoch BIGINT NOT NULL DEFAULT 0, position BIGINT, succeeded BIGINT,
        failing_since BIGINT, error TEXT);
    CREATE TABLE rejects (id {serial}, destination TEXT NOT NULL, rejected BIGINT NOT NULL, reason TEXT NOT NULL,
        retry INTEGER NOT NULL DEFAULT 0, event BYTEA NOT NULL);
    CREATE INDEX rejects_by_destination ON rejects (destination, retry, id);

    -- Known ids.
    CREATE TABLE id_batches (serial {key}, day INTEGER NOT NULL, hashes BYTEA NOT NULL);
    CREATE TABLE id_runs (run {key}, bits INTEGER NOT NULL, day INTEGER NOT NULL, size BIGINT NOT NULL, seal BIGINT,
        target BIGINT);
    CREATE TABLE id_pages (page {key}, hashes BYTEA NOT NULL);

    -- Detection.
    CREATE TABLE matches (first {key}, count INTEGER NOT NULL, data BYTEA NOT NULL);
    CREATE TABLE rules (version TEXT PRIMARY KEY, terms BYTEA NOT NULL);
    CREATE TABLE marks (series TEXT NOT NULL, time BIGINT NOT NULL, number BIGINT NOT NULL, item TEXT NOT NULL,
        weight BIGINT NOT NULL, expires BIGINT NOT NULL, PRIMARY KEY (series, time, number));
    CREATE INDEX marks_expiry ON marks (expires);
    CREATE TABLE waiting (series TEXT NOT NULL, time BIGINT NOT NULL, number BIGINT NOT NULL, wait BIGINT,
        due BIGINT, expires BIGINT NOT NULL, data BYTEA NOT NULL, PRIMARY KEY (series, time, number));
    CREATE INDEX waiting_due ON waiting (due) WHERE due IS NOT NULL;
    CREATE INDEX waiting_expiry ON waiting (expires);
    CREATE TABLE tallies (series TEXT PRIMARY KEY, start BIGINT NOT NULL, data BYTEA NOT NULL);
    CREATE TABLE known_groups (key TEXT PRIMARY KEY, rule TEXT NOT NULL, seen BIGINT NOT NULL, due BIGINT,
        expires BIGINT NOT NULL, latest BYTEA);
    CREATE INDEX known_groups_due ON known_groups (due) WHERE due IS NOT NULL;
    CREATE INDEX known_groups_expiry ON known_groups (expires);

    -- Alerts. Only an open one has a key.
    CREATE TABLE alerts (id TEXT PRIMARY KEY, key TEXT UNIQUE, rule TEXT NOT NULL, severity INTEGER NOT NULL,
        opened BIGINT NOT NULL, since BIGINT NOT NULL, due BIGINT, data BYTEA NOT NULL);
    CREATE INDEX alerts_due ON alerts (due) WHERE due IS NOT NULL;
    CREATE INDEX alerts_by_time ON alerts (opened, id);
    CREATE TABLE notices (id {serial}, alert_id TEXT NOT NULL, channel TEXT NOT NULL, rule TEXT NOT NULL,
        severity INTEGER NOT NULL, change TEXT NOT NULL, hits BIGINT NOT NULL, created BIGINT NOT NULL,
        state TEXT NOT NULL, reason TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, tried BIGINT, due BIGINT,
        data BYTEA);
    CREATE INDEX notices_pending ON notices (channel, state, severity DESC, id) WHERE due IS NOT NULL;
    CREATE INDEX notices_by_alert ON notices (alert_id);
    CREATE TABLE silences (id {serial}, rule TEXT, fields BYTEA NOT NULL, created BIGINT NOT NULL,
        ends BIGINT NOT NULL, reason TEXT NOT NULL);

    CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE counters (name TEXT NOT NULL, minute BIGINT NOT NULL, count BIGINT NOT NULL,
        PRIMARY KEY (minute, name))
    """
]


def version(db: Db, name: str) -> int:
    found: int = db.value("SELECT version FROM store_format") or 0
    if found > len(STEPS):
        raise UsageError(
            f"The store at {name} has format {found}, and this Forwarder reads up to {len(STEPS)}. "
            "Upgrade Forwarder, or restore a backup from before the upgrade. The store was not changed."
        )
    return found


def migrate(db: Db, name: str, *, key: str, serial: str) -> None:
    """The caller holds a transaction in which nobody else can migrate."""
    db.run("CREATE TABLE IF NOT EXISTS store_format (version INTEGER NOT NULL)")
    for number, step in list(enumerate(STEPS, 1))[version(db, name) :]:
        for statement in step.format(key=key, serial=serial).split(";"):
            db.run(statement)
        db.run("DELETE FROM store_format")
        db.run("INSERT INTO store_format VALUES (?)", number)
