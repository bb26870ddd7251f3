"""An event's cost does not grow with its window or with the number of groups.

The cost is the number of steps that SQLite takes, which counts the rows that it reads and is the same on any machine.
"""

import pytest

from forwarder.units import DAY, SECOND
from tests.support.detection import event, rule, running

PARTNER = {"match": {"kind": "partner"}, "same": "team", "within": "1d"}
FULL = {"threshold": {"at_least": 20, "within": "1d"}}
NEVER_FULL = {"threshold": {"at_least": 10**6, "within": "1d"}}
RULES = {
    "full": FULL,
    "never full": NEVER_FULL,
    "distinct": {"threshold": {"at_least": 5, "within": "1d", "distinct": "item"}},
    "sum": {"threshold": {"at_least": 10**6, "within": "1d", "sum": "item"}},
    "after": {"after": PARTNER},
    "unless": {"unless": PARTNER},
    "first_seen": {"first_seen": {"learn": "0"}},
    "silent_for": {"silent_for": "1d"},
}


def cost(keys, size, requests, groups=1):
    """Of detection for these requests, each a list of times, after `size` events in the seconds before."""
    steps = []
    with running(rule(**keys, group_by="team")) as bench:
        bench.send(*(event(-n * SECOND, team=n % groups, item=n % 3, kind="partner") for n in range(size)))
        for times in requests:
            bench.receive([event(time, team=0, item=1) for time in times])
            bench.db.raw.set_progress_handler(lambda: steps.append(1), 1)
            bench.detect()
            bench.db.raw.set_progress_handler(None, 1)
    return len(steps)


@pytest.mark.parametrize("groups", [1, 10**6], ids=["one window", "many groups"])
@pytest.mark.parametrize("name", RULES)
def test_events_in_about_their_order(name, groups):
    requests = [[SECOND], [3 * SECOND], [2 * SECOND], [-SECOND]]
    assert 0 < cost(RULES[name], 1000, requests, groups) <= 1.1 * cost(RULES[name], 100, requests, groups)


def test_a_very_late_event_in_a_busy_window():
    def late(size):
        return cost(FULL, size, [[-size // 2 * SECOND], [SECOND], [-size // 2 * SECOND, 2 * SECOND], [3 * SECOND]])

    assert late(2000) <= 1.1 * late(200)


def test_a_sender_with_a_wrong_clock():
    requests = [[365 * DAY], [SECOND], [-9 * DAY], [2 * SECOND, 365 * DAY], [-9 * DAY, 3 * SECOND], [4 * SECOND]]
    assert cost(NEVER_FULL, 1000, requests) <= 1.1 * cost(NEVER_FULL, 100, requests)
