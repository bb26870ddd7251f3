"""The log: every event in the order of receipt, numbered from 1, in compressed blocks of JSON lines."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import takewhile
from typing import NamedTuple

import orjson
import zstandard
from xxhash import xxh32_digest

from forwarder.batch import Batch
from forwarder.fields import Event, from_json_lines, to_json
from forwarder.rules.match import Match
from forwarder.store.base import Db
from forwarder.store.codec import codec
from forwarder.units import KIB

logger = logging.getLogger(__name__)

BLOCK_BYTES = 512 * KIB  # Small batches are joined up to this size, before compression.
_COLUMNS = "last, count, received, data"


class Damaged(Exception):
    """A block does not read back as it was written."""


@dataclass
class Head:
    events: int
    bytes: int
    id_serial: int
    seals: int


class Block(NamedTuple):
    last: int  # The number of its last event.
    size: int  # How many events it has.
    received: int
    data: bytes

    @property
    def first(self) -> int:
        return self.last - self.size + 1

    def text(self) -> bytes:
        try:
            return codec.decompress(self.data)
        except (zstandard.ZstdError, MemoryError):
            raise Damaged(f"events {self.first} to {self.last} are damaged in the store") from None

    def lines(self) -> list[bytes]:
        return BytesIO(self.text()).readlines()

    def events(self) -> list[Event]:
        return from_json_lines(self.lines())


class Packed(NamedTuple):
    """A block and its matches, ready to be appended."""

    size: int
    conversations: bytes
    data: bytes
    matches: bytes
    match_count: int


@contextmanager
def locked(db: Db) -> Iterator[Head]:
    """The head, which stays locked until the transaction ends. Changes to it are saved."""
    head = Head(*db.run("UPDATE head SET events = events RETURNING events, bytes, id_serial, seals")[0])
    before = replace(head)
    yield head
    if head != before:
        db.run("UPDATE head SET events = ?, bytes = ?, id_serial = ?, seals = ?", *vars(head).values())


def pack(batches: Iterable[Batch]) -> list[Packed]:
    groups: list[list[Batch]] = []
    room = 0
    for batch in batches:
        if len(batch.lines) > room:
            groups.append([])
            room = BLOCK_BYTES
        groups[-1].append(batch)
        room -= len(batch.lines)
    return list(map(_pack_group, groups))


def _pack_group(batches: list[Batch]) -> Packed:
    size, matches = 0, []
    for batch in batches:
        if batch.matches:
            matches.append((size, batch.matches))
        size += len(batch.ids)
    conversations = set().union(*(batch.conversations for batch in batches))
    return Packed(
        size,
        b"".join([conversation_key(conversation) for conversation in conversations if conversation]),
        codec.compress(b"".join([batch.lines for batch in batches])),
        codec.compress(to_json(matches)) if matches else b"",
        sum(len(found) for _, found in matches),
    )


def conversation_key(conversation: str) -> bytes:
    return xxh32_digest(conversation.encode())


def append(db: Db, head: Head, blocks: Iterable[Packed], now: int) -> None:
    for block in blocks:
        if block.match_count:
            db.run("INSERT INTO matches VALUES (?, ?, ?)", head.events + 1, block.match_count, block.matches)
        head.events += block.size
        row = (head.events, block.size, now, head.bytes, block.conversations, block.data)
        db.run("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?)", *row)
        head.bytes += len(block.data) + len(block.conversations)


def append_own(db: Db, batch: Batch, now: int) -> None:
    """Forwarder's own events: they are never duplicates, and a full store does not refuse them."""
    with locked(db) as head:
        append(db, head, pack([batch]), now)


def has_matches(db: Db) -> bool:
    return bool(db.run("SELECT 1 FROM matches LIMIT 1"))


def count_matches(db: Db) -> int:
    return int(db.value("SELECT COALESCE(SUM(count), 0) FROM matches"))


def take_matches(db: Db, about: int) -> list[Match]:
    """Remove and return the oldest matches that wait for detection, in whole blocks."""
    matches: list[Match] = []
    taken = 0
    for first, count in db.run("SELECT first, count FROM matches ORDER BY first LIMIT ?", about):
        through, taken = first, taken + count
        if taken >= about:
            break
    for first, data in sorted(
        db.run("DELETE FROM matches WHERE first <= ? RETURNING first, data", through) if taken else ()
    ):
        try:
            batches = orjson.loads(codec.decompress(data))
        except zstandard.ZstdError:
            logger.error(
                "The rule matches of the block that starts at event %d are damaged in the store: skipped", first
            )
            continue
        for offset, found in batches:
            matches += [Match(**fields | {"number": first + offset + fields["number"]}) for fields in found]
    return matches


def newest(db: Db) -> int:
    """The number of the newest event."""
    return int(db.value("SELECT events FROM head"))


def start(db: Db) -> int:
    """The position of a reader that is to begin with the oldest retained event."""
    oldest = db.value("SELECT last - count FROM blocks ORDER BY last LIMIT 1")
    return newest(db) if oldest is None else int(oldest)


def position_at(db: Db, received: int) -> int:
    """The position of a reader that is to begin with what was received at this time."""
    found = db.value("SELECT last - count FROM blocks WHERE received >= ? ORDER BY received, last LIMIT 1", received)
    return newest(db) if found is None else int(found)


def received_after(db: Db, position: int) -> int | None:
    """When the event after this position was received, if there is one."""
    received: int | None = db.value("SELECT received FROM blocks WHERE last > ? ORDER BY last LIMIT 1", position)
    return received


def read(db: Db, position: int, about: int, through: int = 2**62) -> list[Block]:
    """The blocks after `position`: about that many events, in whole blocks, and at most about a megabyte."""
    through = min(through, position + about)
    listed = db.run(
        "SELECT last, bytes_before FROM blocks WHERE last > ? AND last <= ? ORDER BY last", position, through
    )
    fitting = [last for last, offset in listed if offset - listed[0][1] < 1024 * KIB]
    query = f"SELECT {_COLUMNS} FROM blocks WHERE last > ? ORDER BY last LIMIT ?"
    return [Block(*row) for row in db.run(query, position, len(fitting) or 1)]


def blocks_after(db: Db, position: int) -> Iterator[Block]:
    while blocks := read(db, position, 1000):
        yield from blocks
        position = blocks[-1].last


def containing(db: Db, number: int) -> Block | None:
    blocks = read(db, number - 1, 1)
    return blocks[0] if blocks and blocks[0].first <= number else None


def beyond(db: Db, number: int, blocks: int, *, backwards: bool) -> int | None:
    """The number of an event that many blocks away from this one, if the log goes so far."""
    side = "last < ? ORDER BY last DESC" if backwards else "last > ? ORDER BY last"
    found: int | None = db.value(f"SELECT last FROM blocks WHERE {side} LIMIT 1 OFFSET ?", number, blocks)
    return found


def of_conversation(db: Db, conversation: str, numbers: range) -> Iterator[Block]:
    """The blocks that may have events of this conversation among these numbers, which count up or down."""
    if not numbers:
        return
    low, high = sorted([numbers[0], numbers[-1]])
    high = db.value("SELECT last FROM blocks WHERE last >= ? ORDER BY last LIMIT 1", high) or high
    # The database does the sifting: while intake is busy, each row that we fetch waits its turn for the interpreter.
    query = f"SELECT {_COLUMNS} FROM blocks WHERE last BETWEEN ? AND ? AND instr(conversations, ?) > 0 ORDER BY last"
    query += " DESC LIMIT 16" if numbers.step < 0 else " LIMIT 16"
    while rows := db.run(query, low, high, conversation_key(conversation)):
        yield from (Block(*row) for row in rows)
        low, high = (low, rows[-1][0] - 1) if numbers.step < 0 else (rows[-1][0] + 1, high)


def prune(db: Db, *, received_before: int = 0, free: int = 0) -> bool:
    """Delete the oldest delivered blocks: those from before a time, and `free` bytes. True if some went."""
    delivered = db.value("SELECT COALESCE(MIN(position), ?) FROM readers", 2**62)
    oldest = db.run(
        "SELECT last, received, bytes_before FROM blocks WHERE last <= ? ORDER BY last LIMIT 200", delivered
    )
    due = list(takewhile(lambda row: row[1] < received_before or row[2] - oldest[0][2] < free, oldest))
    if due:
        db.run("DELETE FROM blocks WHERE last <= ?", due[-1][0])
    return bool(due)
