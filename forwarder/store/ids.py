"""Known ids: exact, by id alone, at a cost that stays flat as the store grows.

A plain unique index on random ids writes a page for nearly every id once it outgrows the cache. Here every write
goes to the end of a table instead:

- Each append adds one row with the 16-byte hashes of its ids. Every replica keeps those recent ones in memory.
- Once there are enough they are *sealed* into a run: pages of about 256 hashes, found by a hash's first bits.
- Runs are merged now and then, so that there are few to look in, and are dropped whole when they expire.
- A Bloom filter rules out nearly all look-ups. It only ever saves work: a part that is not
  built yet says "maybe" to everything.

Every method needs the log's head to be locked, which is also what makes this exact across replicas.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from forwarder.store.base import Db
from forwarder.store.log import Head
from forwarder.units import DAY

KEPT_DAYS = 14  # Whole days after the day of receipt.
SEAL_AT = 100_000
MERGE_AT = 8  # Runs of about the same size.
STEP = 100_000  # Ids that one call of `tidy` handles, so that intake never waits long.

_PREFIX_BITS = 24  # A page's key is its run, then this many bits of which a run uses its first `bits`.
_SLICE_BITS = 8  # Merging and filter-building go by slices of the hash space.
_SLICES = 1 << _SLICE_BITS
_SLICE_BYTE = 7  # Where a hash has those bits: its first word is little-endian.
_SLICE_WIDTH = 1 << _PREFIX_BITS - _SLICE_BITS
# The filter has 2**22 words, which is 32 MiB. Past 21 million ids it doubles with them, up to 1 GiB.
FILTER_BITS, MAX_FILTER_BITS, _IDS_PER_WORD = 22, 27, 5
_SPREAD = np.arange(1 << 16, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
_THREE_BITS = np.bitwise_or.reduce([1 << (_SPREAD >> shift & 63) for shift in (58, 52, 46)])
_Hashes = np.ndarray[Any, np.dtype[np.uint64]]  # Two columns.


class Run(NamedTuple):
    run: int
    bits: int
    day: int
    size: int
    seal: int | None  # Which seal made it, unless a merge did.
    target: int | None  # The run that it is being merged into.

    def page(self, prefixes: Any) -> Any:
        unused = _PREFIX_BITS - self.bits
        return self.run << _PREFIX_BITS | prefixes >> unused << unused

    def span(self, first_slice: int = 0, slices: int = _SLICES) -> tuple[int, int]:
        start = (self.run << _PREFIX_BITS) + first_slice * _SLICE_WIDTH
        return start, start + slices * _SLICE_WIDTH - 1


def _hashes(blobs: Iterable[bytes]) -> _Hashes:
    return np.frombuffer(b"".join(blobs), "<u8").reshape(-1, 2)


def _top_bits(hashes: _Hashes, count: int) -> Any:
    return (hashes[:, 0] >> np.uint64(64 - count)).view(np.int64)


class _Filter:
    """A Bloom filter that sets six bits in one word for each hash."""

    def __init__(self, bits: int, *, is_built: bool) -> None:
        self.bits, self._words = bits, np.zeros(1 << bits, np.uint64)
        self.valid_slices = _SLICES if is_built else 0  # The rest say "maybe".
        self.next_slice = self.valid_slices  # To rebuild.

    def _locate(self, hashes: _Hashes) -> tuple[Any, Any]:
        parts = hashes.view("<u2")
        return _top_bits(hashes, self.bits), _THREE_BITS[parts[:, 4]] | _THREE_BITS[parts[:, 5]]

    def add(self, hashes: _Hashes) -> None:
        np.bitwise_or.at(self._words, *self._locate(hashes))

    def maybe(self, hashes: _Hashes) -> Any:
        """The positions of the hashes that may have been added."""
        words, bits = self._locate(hashes)
        possible = self._words[words] & bits == bits
        if self.valid_slices < _SLICES:
            possible |= _top_bits(hashes, _SLICE_BITS) >= self.valid_slices
        return possible.nonzero()[0]

    def rebuild_slice(self, hashes: _Hashes) -> None:
        self._words.reshape(_SLICES, -1)[self.next_slice] = 0
        self.add(hashes)
        self.next_slice += 1
        self.valid_slices = max(self.valid_slices, self.next_slice)


class KnownIds:
    def __init__(self) -> None:
        self._filter = _Filter(FILTER_BITS, is_built=True)
        # By slice. As a set of objects they would scatter the heap, which slows all of decoding by a fifth.
        self._recent = [bytearray() for _ in range(_SLICES)]
        self._recent_count = 0
        self._serial = 0  # Of the last row read into `_recent`.
        self._seals = 0
        self._filter_day = 0  # When it was last rebuilt.

    def new_places(self, db: Db, head: Head, ids: list[bytes]) -> Sequence[int]:
        """The places of the ids that are not known, and do not come earlier in the list."""
        seen = self._among(db, head, ids)
        if not seen and len(set(ids)) == len(ids):
            return range(len(ids))
        places = []
        for place, id_ in enumerate(ids):
            if id_ not in seen:
                seen.add(id_)
                places.append(place)
        return places

    def add(self, db: Db, head: Head, ids: list[bytes], now: int) -> None:
        """Memory learns of them only by reading them back, so a failed commit leaves no trace there."""
        if ids:
            head.id_serial += 1
            db.run("INSERT INTO id_batches VALUES (?, ?, ?)", head.id_serial, now // DAY, b"".join(ids))
            if self._recent_count + len(ids) >= SEAL_AT:
                _seal(db, head)

    def tidy(self, db: Db, head: Head, now: int) -> bool:
        """Do one bounded piece of upkeep. True if there may be more."""
        self._catch_up(db, head)
        today, runs = now // DAY, _runs(db)
        bits = min((sum(run.size for run in runs if not run.target) // _IDS_PER_WORD).bit_length(), MAX_FILTER_BITS)
        if bits > self._filter.bits:
            self._filter = _Filter(bits, is_built=False)
        if today != self._filter_day:  # A Bloom filter cannot forget, so it is rebuilt without the expired ids.
            self._filter.next_slice, self._filter_day = 0, today
        if self._filter.next_slice < _SLICES:
            self._build_filter(db, runs)
        elif db.value("SELECT day < ? FROM id_batches ORDER BY serial LIMIT 1", today):
            _seal(db, head)
        elif sources := [run for run in runs if run.target]:
            _merge_some(db, sources, next(run for run in runs if run.run == sources[0].target))
        elif expired := next((run for run in runs if run.day + KEPT_DAYS < today), None):
            _drop_some(db, expired)
        else:
            return _begin_merge(db, head, runs, today)
        return True

    @property
    def filter_is_built(self) -> bool:
        return self._filter.next_slice == _SLICES

    def _among(self, db: Db, head: Head, ids: list[bytes]) -> set[bytes]:
        """Those of `ids` that are known."""
        self._catch_up(db, head)
        hashes = _hashes(ids)
        places = self._filter.maybe(hashes)
        if not len(places):
            return set()
        known = {id_ for id_ in map(ids.__getitem__, places.tolist()) if id_ in self._recent[id_[_SLICE_BYTE]]}
        prefixes = _top_bits(hashes[places], _PREFIX_BITS).tolist()
        sought = {ids[place]: prefix for place, prefix in zip(places.tolist(), prefixes) if ids[place] not in known}
        for run in _runs(db):  # Newest first: that is where a resent request is.
            by_page = defaultdict(list)
            for id_, prefix in sought.items():
                by_page[run.page(prefix)].append(id_)
            for page, blob in db.run_in("SELECT page, hashes FROM id_pages WHERE page IN", by_page):
                for id_ in filter(blob.__contains__, by_page[page]):
                    known.add(id_)
                    del sought[id_]
        return known

    def _catch_up(self, db: Db, head: Head) -> None:
        """Learn what was committed since the last call, by this replica or another."""
        if head.seals != self._seals or head.id_serial < self._serial:
            sealed = [run for run in _runs(db) if (run.seal or 0) > self._seals and not run.target]
            if len(sealed) == head.seals - self._seals <= 2:
                for run in sealed:
                    self._filter.add(_read(db, [run]))
            else:
                self._filter.valid_slices = self._filter.next_slice = 0
            self._recent = [bytearray() for _ in range(_SLICES)]
            self._serial, self._recent_count, self._seals = 0, 0, head.seals
        if head.id_serial != self._serial:
            hashes = _hashes(blob for (blob,) in db.run("SELECT hashes FROM id_batches WHERE serial > ?", self._serial))
            self._filter.add(hashes)
            for id_ in hashes.view("V16").ravel().tolist():
                self._recent[id_[_SLICE_BYTE]] += id_
            self._serial, self._recent_count = head.id_serial, self._recent_count + len(hashes)

    def _build_filter(self, db: Db, runs: list[Run]) -> None:
        handled = 0
        while handled < 4 * STEP and self._filter.next_slice < _SLICES:
            hashes = _read(db, runs, self._filter.next_slice, 1)
            self._filter.rebuild_slice(_hashes([hashes.tobytes(), bytes(self._recent[self._filter.next_slice])]))
            handled += len(hashes)


def _runs(db: Db) -> list[Run]:
    return [Run(*row) for row in db.run("SELECT run, bits, day, size, seal, target FROM id_runs ORDER BY run DESC")]


def _read(db: Db, runs: list[Run], first_slice: int = 0, slices: int = _SLICES) -> _Hashes:
    query = "SELECT hashes FROM id_pages WHERE page BETWEEN ? AND ?"
    return _hashes(blob for run in runs for (blob,) in db.run(query, *run.span(first_slice, slices)))


def _new_run(db: Db, head: Head, day: int, size: int, seal: int | None) -> Run:
    head.id_serial += 1
    run = Run(head.id_serial, min(max(_SLICE_BITS, (size // 256).bit_length()), _PREFIX_BITS), day, size, seal, None)
    db.run("INSERT INTO id_runs VALUES (?, ?, ?, ?, ?, ?)", *run)
    return run


def _write(db: Db, run: Run, hashes: _Hashes) -> None:
    pages = run.page(_top_bits(hashes, _PREFIX_BITS))
    order = pages.argsort()
    keys, starts = np.unique(pages[order], return_index=True)
    data, bounds = hashes.take(order, axis=0).tobytes(), [*(starts * 16).tolist(), 16 * len(hashes)]
    rows = ((key, data[start:end]) for key, start, end in zip(keys.tolist(), bounds, bounds[1:]))
    db.run_many("INSERT INTO id_pages VALUES (?, ?)", rows)


def _seal(db: Db, head: Head) -> None:
    rows = db.run("DELETE FROM id_batches RETURNING day, hashes")
    hashes = _hashes(blob for _, blob in rows)
    head.seals += 1
    _write(db, _new_run(db, head, max(day for day, _ in rows), len(hashes), head.seals), hashes)


def _begin_merge(db: Db, head: Head, runs: list[Run], today: int) -> bool:
    """Merge today's runs once enough are of a size, and each past day's into one. Days expire, so they never mix."""
    groups = defaultdict(list)
    for run in runs:
        if run.seal != head.seals:  # Other replicas may not have read the newest yet.
            groups[run.day, run.day == today and (max(run.size // SEAL_AT, 1).bit_length() - 1) // 3].append(run)
    for (day, _), group in groups.items():
        if len(group) >= (MERGE_AT if day == today else 2):
            target = _new_run(db, head, day, sum(run.size for run in group), None)
            db.run_many("UPDATE id_runs SET target = ? WHERE run = ?", [(target.run, run.run) for run in group])
            return True
    return False


def _next_slices(db: Db, runs: list[Run]) -> tuple[int, int] | None:
    """The first slices that these runs still have pages in, as many as hold about STEP ids."""
    pages = (db.value("SELECT MIN(page) FROM id_pages WHERE page BETWEEN ? AND ?", *run.span()) for run in runs)
    first = min((page % (1 << _PREFIX_BITS) // _SLICE_WIDTH for page in pages if page is not None), default=None)
    if first is None:
        db.run_many("DELETE FROM id_runs WHERE run = ?", [(run.run,) for run in runs])
        return None
    return first, min(max(1, STEP * _SLICES // sum(run.size for run in runs)), _SLICES - first)


def _delete(db: Db, runs: list[Run], slices: tuple[int, int]) -> None:
    db.run_many("DELETE FROM id_pages WHERE page BETWEEN ? AND ?", [run.span(*slices) for run in runs])


def _merge_some(db: Db, sources: list[Run], target: Run) -> None:
    if slices := _next_slices(db, sources):
        hashes = _read(db, sources, *slices)
        _delete(db, sources, slices)
        _write(db, target, hashes)


def _drop_some(db: Db, run: Run) -> None:
    if slices := _next_slices(db, [run]):
        _delete(db, [run], slices)
