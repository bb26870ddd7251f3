"""`first_seen` and `silent_for`: rules about a group's presence, on the receiver's clock."""

from dataclasses import replace

import orjson

from forwarder.fields import to_json
from forwarder.rules.match import Match, key_of
from forwarder.rules.model import Terms
from forwarder.store import Db
from forwarder.units import DAY

SILENT_KEPT = 30 * DAY  # A group that stays silent is forgotten after this long.
SEEN_KEPT = 400 * DAY  # A group that has not turned up for this long is new again.

_SAVE = (
    "INSERT INTO known_groups VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE"
    " SET seen = excluded.seen, due = excluded.due, expires = excluded.expires, latest = excluded.latest"
)


def first_seen(db: Db, terms: Terms, matches: list[Match], now: int) -> list[Match]:
    """The first match of each new group, once the rule has learnt for long enough."""
    firsts = {key_of("seen", match.key): match for match in reversed(matches)}
    known = {key for (key,) in db.run_in("SELECT key FROM known_groups WHERE key IN", firsts)}
    db.run_many(_SAVE, [(key, terms.id, now, None, now + SEEN_KEPT, None) for key in firsts])
    began = db.value(
        "INSERT INTO known_groups VALUES (?, ?, ?, NULL, ?, NULL)"
        " ON CONFLICT (key) DO UPDATE SET expires = excluded.expires RETURNING seen",
        *(key_of("learning", terms.id), terms.id, now, now + SEEN_KEPT),
    )
    return [match for key, match in firsts.items() if key not in known and now >= began + (terms.learn or 0)]


def heard_from(db: Db, terms: Terms, matches: list[Match], now: int) -> list[str]:
    """Start each group's silence afresh. Returns the keys of the groups that had fallen silent, and are back."""
    latest = {match.key: match for match in matches}
    back = [key for (key,) in db.run_in("SELECT key FROM known_groups WHERE due IS NULL AND key IN", latest)]
    due = now + terms.silent_for
    db.run_many(_SAVE, [(key, terms.id, now, due, now + SILENT_KEPT, to_json(match)) for key, match in latest.items()])
    return back


def fallen_silent(db: Db, rules: dict[str, Terms], now: int, limit: int) -> list[Match]:
    """The last match of each group whose silence has just become too long."""
    some = "SELECT key FROM known_groups WHERE due <= ? LIMIT ?"
    rows = db.run(f"UPDATE known_groups SET due = NULL WHERE key IN ({some}) RETURNING rule, latest", now, limit)
    silent = [(rules[rule], Match(**orjson.loads(latest))) for rule, latest in rows if rule in rules]
    # A group from before an edit of `group_by` is not silent: it goes by another key now.
    return [
        replace(match, rule=terms.version)
        for terms, match in silent
        if terms.silent_for and set(terms.group_by) == set(match.group)
    ]


def excuse(db: Db, outage: int) -> None:
    """Silence does not count while we were not receiving."""
    db.run("UPDATE known_groups SET seen = seen + ?, due = due + ? WHERE due IS NOT NULL", outage, outage)


def retime(db: Db, terms: Terms) -> None:
    db.run("UPDATE known_groups SET due = seen + ? WHERE due IS NOT NULL AND rule = ?", terms.silent_for, terms.id)


def expire(db: Db, now: int) -> None:
    db.run("DELETE FROM known_groups WHERE expires < ? AND due IS NULL", now)
