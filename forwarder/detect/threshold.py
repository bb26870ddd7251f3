"""`threshold`: a match is a hit if it lies in any window that holds enough of its group.

A full window can always be slid back until it ends on a match. So we sweep the window's end over the new matches,
and over any later ones that they came late for, and release whatever waits inside each window that is full.

The tally of the window where the sweep stopped is saved, and the next sweep goes on from there. So an event costs
the same in a window of ten as in one of a million. A late one also costs a step for each event that it arrived
behind, but only until those fill a window without it.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import merge

import orjson

from forwarder.detect import marks
from forwarder.detect.marks import LATENESS, Mark, Place
from forwarder.fields import to_json
from forwarder.rules.match import UNIT, Match, key_of
from forwarder.rules.model import Terms
from forwarder.store import Db

WORTH_SAVING = 8  # A tally of fewer marks is as quick to count again.


@dataclass
class Tally:
    """What the marks from `start` to just before `end` come to."""

    start: Place
    end: Place
    distinct: bool
    size: int = 0
    weights: dict[str, int] = field(default_factory=dict)  # By item; all under "" unless `distinct`.

    @property
    def level(self) -> int:
        return len(self.weights) * UNIT if self.distinct else self.weights.get("", 0)

    def level_without(self, mark: Mark) -> int:
        return self.level - (0 if self.distinct and self.weights.get(mark.item) != mark.weight else mark.weight)

    def change(self, mark: Mark, sign: int) -> None:
        self.size += sign
        if weight := self.weights.pop(mark.item, 0) + sign * mark.weight:
            self.weights[mark.item] = weight


@dataclass
class _Span:
    """Event times that full windows cover, and the level that the first of them reached."""

    since: int
    until: int
    level: int


def reached(db: Db, terms: Terms, matches: list[Match], now: int) -> list[Match]:
    """The matches, new or held, that now lie in a full window, each with its `total`."""
    groups = defaultdict(list)
    for match in sorted(matches, key=lambda match: (match.time, match.number)):
        groups[key_of(match.key, terms.distinct, terms.sum)].append(match)
    saved: dict[str, bytes] = dict(db.run_in("SELECT series, data FROM tallies WHERE series IN", groups))
    hits: list[Match] = []
    new_marks, held = [], []
    for series, group in groups.items():
        fresh = [Mark(match.time, match.number, match.item, match.weight) for match in group]
        spans = _sweep_series(db, series, terms, deque(fresh), saved.get(series))
        for span in spans:
            hits += [_hit(match, span) for match in marks.release(db, series, span.since, span.until)]
        for match in group:
            while spans and spans[0].until < match.time:
                spans.popleft()
            if spans and spans[0].since <= match.time:
                hits.append(_hit(match, spans[0]))
            else:
                held.append((series, match))
        new_marks += [(series, mark) for mark in fresh]
    expires = now + LATENESS + terms.wait + terms.window  # A late match may yet have to wait for an `unless` partner.
    marks.add(db, new_marks, expires)
    marks.hold(db, held, expires)
    return hits


def _full(terms: Terms) -> int:
    return max(round(terms.at_least * UNIT), 1)


def _hit(match: Match, span: _Span) -> Match:
    return replace(match, values=match.values | {"total": f"{span.level / UNIT:.6f}".rstrip("0").rstrip(".")})


def _sweep_series(db: Db, series: str, terms: Terms, fresh: deque[Mark], saved: bytes | None) -> deque[_Span]:
    """Sweep each stretch of fresh marks by itself, so that what lies between two of them is never read."""
    old = new = None
    if saved:
        fields = orjson.loads(saved)
        old = Tally(**fields | {"start": tuple(fields["start"]), "end": tuple(fields["end"])})
    spans: deque[_Span] = deque()
    while fresh:
        first = fresh[0]
        tally = _move_to(db, series, terms, old, first)
        for end, level in _sweep(db, series, terms, tally, fresh):
            if spans and end - terms.window <= spans[-1].until:
                spans[-1].until = end
            else:
                spans.append(_Span(end - terms.window, end, level))
        # The saved tally outlives a stray timestamp, unless that lies inside it.
        if old and (old is tally or (first[:2] < old.end and old.start < tally.end)):
            old = None
        if tally.size >= WORTH_SAVING:
            new = tally
    if new:
        query = "INSERT INTO tallies VALUES (?, ?, ?) ON CONFLICT (series) DO UPDATE SET start = ?, data = ?"
        db.run(query, series, *2 * (new.start[0], to_json(new)))
    elif saved and not old:
        db.run("DELETE FROM tallies WHERE series = ?", series)
    return spans


def _move_to(db: Db, series: str, terms: Terms, tally: Tally | None, first: Mark) -> Tally:
    """A tally that ends before `first`, and reaches back a whole window or as far as it takes to be full."""
    place, horizon = first[:2], (first.time - terms.window, 0)
    if tally is None or place <= tally.start or tally.end <= horizon:
        tally = Tally(place, place, bool(terms.distinct))
    for mark in marks.scan(db, series, place, tally.end):
        tally.change(mark, -1)
    tally.end = min(tally.end, place)
    for mark in marks.scan(db, series, horizon, tally.start, backwards=True):
        if tally.level >= _full(terms):
            break
        tally.change(mark, +1)
        tally.start = mark[:2]
    return tally


def _sweep(db: Db, series: str, terms: Terms, tally: Tally, fresh: deque[Mark]) -> Iterator[tuple[int, int]]:
    """The end time and level of each full window, from the first `fresh` mark until none is left in the tally.

    The marks that it passes are taken out of `fresh`.
    """
    full = _full(terms)
    counted = marks.scan(db, series, tally.start, tally.end) if tally.size else iter(())
    entered: deque[Mark] = deque()
    oldest, last_fresh = next(counted, None), None

    def drop_oldest(mark: Mark) -> Mark:
        tally.change(mark, -1)
        following = next(counted, None) or entered.popleft()
        tally.start = following[:2]
        return following

    for mark in merge(marks.scan(db, series, tally.end, (fresh[-1].time + terms.window + 1, 0)), list(fresh)):
        if last_fresh and mark.time > last_fresh.time + terms.window:
            return
        if fresh and mark is fresh[0]:
            last_fresh = fresh.popleft()
        tally.change(mark, +1)
        tally.end = (mark.time, mark.number + 1)
        if oldest is None:
            oldest = mark
        else:
            entered.append(mark)
        while oldest.time < mark.time - terms.window:
            oldest = drop_oldest(oldest)
        if last_fresh and tally.level >= full:
            yield mark.time, tally.level
        while tally.level_without(oldest) >= full:  # More than enough would only make the tally grow.
            oldest = drop_oldest(oldest)
        if last_fresh and last_fresh < oldest:  # Later windows were full already.
            tally.size = 0  # Not worth saving: to go on from here would be to read all that we just spared.
            return
