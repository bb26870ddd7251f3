"""`after` and `unless`. Either event of a pair may arrive first, so each side looks for the other."""

from dataclasses import replace

from forwarder.detect import marks
from forwarder.detect.marks import LATENESS, Mark
from forwarder.rules.match import Match
from forwarder.rules.model import Terms
from forwarder.store import Db
from forwarder.text import printable


def after(db: Db, terms: Terms, matches: list[Match], partners: list[Match], now: int) -> list[Match]:
    """The matches, new or held, that are now known to come after a partner."""
    expires = now + LATENESS + terms.after
    passed, held = [], []
    for series, partner in _remember(db, "after", partners, expires):
        released = marks.release(db, series, partner.time, partner.time + terms.after, but=partner.number)
        passed += [replace(match, partner=(partner.event_id, partner.number)) for match in released]
    for match in matches:
        if series := match.pairs.get("after", ""):
            if found := _partner(db, series, match, match.time - terms.after, match.time):
                passed.append(replace(match, partner=(found.item, found.number)))
            else:
                held.append((series, match))
    marks.hold(db, held, expires)
    return passed


def unless(db: Db, terms: Terms, matches: list[Match], partners: list[Match], now: int) -> list[Match]:
    """The matches that can have no partner. Those that have none yet are held until their wait is over."""
    expires = now + LATENESS + terms.unless
    passed, held = [], []
    for series, partner in _remember(db, "unless", partners, expires):
        marks.release(db, series, partner.time - terms.unless, partner.time + terms.unless, but=partner.number)
    for match in matches:
        if not (series := match.pairs.get("unless", "")):
            passed.append(match)
        elif not _partner(db, series, match, match.time - terms.unless, match.time + terms.unless):
            held.append((series, match))
    marks.hold(db, held, expires, wait=terms.wait, now=now)
    return passed


def _remember(db: Db, stage: str, partners: list[Match], expires: int) -> list[tuple[str, Match]]:
    paired = [(partner.pairs[stage], partner) for partner in partners if stage in partner.pairs]
    # A sender chooses the id, and PostgreSQL refuses text with a NUL in it.
    marks.add(db, ((series, Mark(one.time, one.number, printable(one.event_id), 0)) for series, one in paired), expires)
    return paired


def _partner(db: Db, series: str, match: Match, since: int, until: int) -> Mark | None:
    nearest_first = marks.scan(db, series, (since, 0), (until + 1, 0), backwards=True)
    return next((mark for mark in nearest_first if mark.number != match.number), None)
