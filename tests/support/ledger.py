"""A ledger of all that was acknowledged, kept while processes are killed and destinations fail, and then audited."""

import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPException
from itertools import islice
from pathlib import Path
from random import Random

from forwarder.demo.traffic import Traffic
from forwarder.otlp.encode import encode
from forwarder.store import log, open_store
from tests.support.fakes import HANG_UP, Bulk, Hec, Hook
from tests.support.process import Forwarder, cursor_event, eventually, ids_of

# Each round has two rules of its own, so that an alert can be told from the others in a digest too.
RULES = """
- {id: single-N, title: One event, match: {case: single-N}}
- {id: spread-N, title: Three events, match: {case: spread-N}, threshold: {at_least: 3, within: 1d}}
"""
WELL = {"fault": None, "lose_replies": False, "max_bytes": 1_000_000, "refuses": lambda event: is_poison(event["id"])}
WELL |= {"acks": False, "keeps_events_before_a_bad_one": False, "item_fault": lambda event: None}
ILLS = [
    *[{"fault": (status, b"")} for status in (200, 400, 401, 403, 404, 429, 500, 503)],
    {"fault": (400, {"code": 7, "invalid-event-number": 1})},
    {"fault": (302, b"", {"Location": "/"})},
    {"fault": HANG_UP},
    {"lose_replies": True},
    {"max_bytes": 50_000},
    {"refuses": lambda event: True},
    {"keeps_events_before_a_bad_one": True},
    {"acks": True, "item_fault": lambda event: event["id"].endswith("7") and (429, "es_rejected_execution_exception")},
]


def is_poison(event_id):
    return event_id.startswith("poison")


class Ledger(ExitStack):
    """With `postgres`, a server that it may restart, there are three replicas."""

    def __init__(self, folder, rounds, seed, postgres=None):
        super().__init__()
        self.chance, self.traffic, self.postgres = Random(seed), iter(Traffic(seed)), postgres
        self.acknowledged, self.cases, self.kills = set(), set(), 0
        self.siems = {"splunk": self.enter_context(closing(Hec())), "elastic": self.enter_context(closing(Bulk()))}
        self.hook = self.enter_context(closing(Hook()))
        for siem in self.siems.values():
            siem.keep = lambda event: event if event["event"] == "forwarder.alert" else event["id"]
        self._heal()
        (folder / "rules.yaml").write_text("".join(RULES.replace("N", str(number)) for number in range(rounds)))
        self.place = postgres.new_database() if postgres else folder / "store"
        config = {
            "store": str(self.place),
            "rules": [str(folder / "rules.yaml")],
            "forward": {name: siem.target() for name, siem in self.siems.items()},
            "notify": {"team": self.hook.route(burst=1000)},
        }
        self.replicas = [Forwarder(Path(folder, f"replica-{n}"), **config) for n in range(3 if postgres else 1)]
        for replica in self.replicas:
            self.callback(replica.start(wait=False).kill)
        for replica in self.replicas:
            replica.wait()

    def round(self, events):
        """Send that many, and kill a process at some moment while they are under way."""
        chance = self.chance
        self._heal()
        for siem in self.siems.values():
            vars(siem).update(chance.choice(ILLS) if chance.random() < 0.5 else {})
        self.hook.fault = chance.choice([None, None, (500, b""), HANG_UP])
        requests, victim = self._requests(events), chance.choice(self.replicas)
        with ThreadPoolExecutor(4) as senders:
            sending = [senders.submit(self._send, request, Random(chance.random())) for request in requests]
            chance.choice(sending).result()
            time.sleep(chance.choice([0, 0.01, 0.2, 0.6]) * chance.random())
            victim.kill()
            self.kills += 1
            if self.postgres and self.kills % 4 == 2:
                self.postgres.stop()
                self.postgres.start()
            victim.start()
            for request in sending:
                request.result()

    def audit(self, seconds=60):
        """Let everything recover, and find all that is due. Returns the figures."""
        self._heal()

        def missing():
            time.sleep(len(due) / 100_000)  # The fakes share our interpreter, and need it to catch up.
            self._send([cursor_event()], self.chance)  # A held event is set aside only once another is accepted.
            rejects = self.replicas[0].json("rejects")
            self.rejected = {(reject["destination"], reject["event"]["id"]) for reject in rejects}
            lost = [(name, id_) for name, siem in self.siems.items() for id_ in due - _copies(siem).keys()]
            return set(lost) - self.rejected or self.cases - self._told().keys() or self._not_opened()

        due = set(self.acknowledged)
        with suppress(AssertionError):
            eventually(lambda: not missing(), seconds)
        assert not (left := missing()), f"{len(left)} are missing, such as {min(left)}"
        for siem in self.siems.values():
            assert max(Counter(_openings(siem).values()).values()) == 1, "an alert was opened twice"
        assert max(self._stored().values()) == 1, "an event was stored twice"
        return {
            "kills": self.kills,
            "acknowledged events": len(due),
            "alerts due and delivered": len(self.cases),
            "repeated messages": self._told().total() - len(self.cases),
            "bad events set aside": sum(is_poison(id_) for _, id_ in self.rejected),
            "good events set aside": sum(not is_poison(id_) for _, id_ in self.rejected),
            **{f"extra copies in {name}": (c := _copies(siem)).total() - len(c) for name, siem in self.siems.items()},
        }

    def _heal(self):
        self.hook.fault = None
        for siem in self.siems.values():
            vars(siem).update(WELL)

    def _requests(self, count):
        """They overlap, and the three events of a threshold are nearly always in different ones."""
        events = [cursor_event("ledger.bad", {"cursor.event.id": f"poison-{self.kills}"})]
        for name, times in [("single", 1), ("spread", 3)]:
            self.cases.add(case := f"{name}-{self.kills}")
            events += [cursor_event("ledger.planted", {"case": case}) for _ in range(times)]
        events += islice(self.traffic, count - len(events))
        self.chance.shuffle(events)
        size = max(count // 20, 2)
        return [events[start : start + size + self.chance.randrange(size)] for start in range(0, count, size)]

    def _send(self, events, chance):
        body = encode(events)

        def is_acknowledged():
            with suppress(OSError, HTTPException):
                status = chance.choice(self.replicas).post(body).status
                assert status in (200, 503), f"a sender drops its request on {status}"
                return status == 200

        eventually(is_acknowledged)
        self.acknowledged.update(ids_of(events))

    def _told(self):
        return Counter(re.findall(r"(?:Rule: |\()(\w+-\d+)", "\n".join(self.hook.messages)))

    def _not_opened(self):
        return {case for siem in self.siems.values() for case in self.cases - set(_openings(siem).values())}

    def _stored(self):
        with open_store(self.place) as store, store.reading() as db:
            return Counter(event["id"] for block in log.blocks_after(db, 0) for event in block.events())


def _copies(siem):
    return Counter(event for event in list(siem.events) if isinstance(event, str))


def _openings(siem):
    return {event["alert_id"]: event["rule"] for event in list(siem.events) if isinstance(event, dict)}
