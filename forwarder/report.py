"""How things stand, as the store has it. The `status` command, the console and /metrics all show this."""

from collections.abc import Collection
from dataclasses import dataclass

from forwarder.detect import alerts
from forwarder.notify import outbox
from forwarder.store import Db, Store, counters, log, readers, rejects


@dataclass
class DestinationStatus:
    name: str
    state: str  # ok, failing or removed
    backlog: int  # Events that it has yet to be offered.
    age: int  # How long the oldest of them has waited.
    delivered: int
    rejects: int
    succeeded: int | None
    failing_since: int | None
    error: str | None


@dataclass
class ChannelStatus:
    name: str
    state: str  # ok, failing or removed
    backlog: int
    succeeded: int | None
    failing_since: int | None
    error: str | None


@dataclass
class Status:
    store: str
    size: int
    max_size: int
    events: int  # Received and kept, in all.
    duplicates: int
    requests: int
    refused: dict[str, int]  # Requests, by HTTP status.
    retained: int
    last_event: int | None  # The minute in which a sender's latest event came, within the week.
    unprocessed_matches: int
    open_alerts: dict[str, int]  # By severity.
    hits: dict[str, int]  # By rule.
    rule_errors: dict[str, int]
    destinations: list[DestinationStatus]
    channels: list[ChannelStatus]
    last_running: int | None = None  # A service that is running notes so at least once a minute.


def status(db: Db, store: Store, max_size: int, forward: Collection[str], notify: Collection[str], now: int) -> Status:
    """`forward` and `notify` are the names in the configuration."""
    totals, newest, set_aside = counters.totals(db), log.newest(db), rejects.counts(db)

    def under(prefix: str) -> dict[str, int]:
        return {name.removeprefix(prefix): count for name, count in totals.items() if name.startswith(prefix)}

    destinations = []
    for name, reader in readers.listed(db, readers.DESTINATION).items():
        position = reader.position or 0
        backlog, age = newest - position, max(now - (log.received_after(db, position) or now), 0)
        state, delivered = _state(reader, name in forward), totals.get(counters.DELIVERED + name, 0)
        destinations.append(
            DestinationStatus(name, state, backlog, age, delivered, set_aside.get(name, 0), *reader[2:])
        )
    return Status(
        store=store.name,
        size=store.size(db),
        max_size=max_size,
        events=totals.get(counters.EVENTS, 0),
        duplicates=totals.get(counters.DUPLICATES, 0),
        requests=totals.get(counters.REQUESTS, 0),
        refused=under(counters.REFUSED),
        retained=newest - log.start(db),
        last_event=counters.last_grew(db, counters.EVENTS),
        unprocessed_matches=log.count_matches(db),
        open_alerts=alerts.open_by_severity(db),
        hits=under(counters.HITS),
        rule_errors=under(counters.RULE_ERRORS),
        destinations=destinations,
        channels=_channels(db, notify),
        last_running=db.value("SELECT succeeded FROM readers WHERE name = ?", readers.DETECTOR),
    )


def _channels(db: Db, configured: Collection[str]) -> list[ChannelStatus]:
    """Those that the service runs, any that it has yet to start, and removed ones for which messages still wait."""
    running, waiting = readers.listed(db, readers.CHANNEL), outbox.backlogs(db)
    not_started = set(configured) - {name.partition("/")[0] for name in running}
    channels = []
    for name in sorted({*running, *not_started, *waiting}):
        reader = running.get(name) or readers.Reader(name, None, None, None, None)
        state = _state(reader, name in running or name.partition("/")[0] in not_started)
        channels.append(ChannelStatus(name, state, waiting.get(name, 0), *reader[2:]))
    return channels


def _state(reader: readers.Reader, configured: bool) -> str:
    return "removed" if not configured else "failing" if reader.error else "ok"
