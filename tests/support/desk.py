"""The way from OTLP bytes to people, in the test's own process and on a clock that it moves.

The configuration, the detector, the senders and Apprise's plugins are the real ones.
"""

import asyncio
from functools import partial

import yaml

from forwarder.detect import alerts
from forwarder.detect.detector import Detector
from forwarder.detect.engine import publish
from forwarder.intake import Intake
from forwarder.notify import outbox
from forwarder.notify.channels import channels_of, forget_others
from forwarder.notify.sender import Sender
from forwarder.otlp.encode import encode
from forwarder.pipeline import Pipeline
from forwarder.rules.load import BUILTIN
from forwarder.settings import load_settings, read_config
from forwarder.store import log, open_store, readers
from forwarder.troubles import Troubles
from forwarder.units import GIB, SECOND
from tests.support.detection import START, event
from tests.support.stored import Stored

SLACK = "slack://T0AAAAAAA/B0BBBBBBB/slacksecretslacksecret00"
PAGERDUTY = "pagerduty://integrationsecret@apisecret"
RULES = [
    {
        "id": severity,
        "title": f"Something {severity}",
        "severity": severity,
        "runbook": "Look into it.",
        "match": {"event": f"app.{severity}"},
        "group_by": ["thing"],
        "message": "The thing ${thing} broke",
    }
    for severity in ("low", "medium", "high", "critical")
]


def broke(thing="a", severity="medium", at=0, **attributes):
    """An event that the rule named for that severity matches."""
    return event(at, f"app.{severity}", thing=thing, **attributes)


def storm(count, severity="medium", prefix="t"):
    return [broke(f"{prefix}{number}", severity) for number in range(count)]


class Desk(Stored):
    def __init__(self, folder, place=None):
        super().__init__(open_store(place or folder / "store"))
        self.folder, self.now = folder, START
        self.config = {"store": "store", "rules": ["rules.yaml", str(BUILTIN / "forwarder-channel-failing.yaml")]}
        self._loop = asyncio.Runner()

    def close(self):
        self._loop.close()
        self.store.close()

    def load(self, rules=RULES, **changes):
        """Start, or start again with these changes to the configuration."""
        self.config |= changes
        (self.folder / "rules.yaml").write_text(yaml.safe_dump(rules))
        (self.folder / "forwarder.yaml").write_text(yaml.safe_dump(self.config))
        settings = load_settings(read_config(self.folder / "forwarder.yaml"))
        self.channels, self.troubles = channels_of(settings.config), Troubles(self.clock)
        self.intake = Intake(self.store, GIB, self.troubles, self.clock)
        self._pipeline = Pipeline(settings.catalog, settings.rules, None)
        post, lease = partial(outbox.post, channels=self.channels), partial(self.write, readers.take)
        self._detector = Detector(settings.rules, post, lambda: True, self.store, lease(readers.DETECTOR), self.clock)
        self._senders = [
            Sender(c, settings.config.admin_url, self.store, lease(readers.CHANNEL + c.name), self.troubles, self.clock)
            for c in self.channels
        ]
        self.write(publish, settings.rules)
        self.write(self._detector.take_over)
        self.write(outbox.adopt, self.channels, self.now)
        forget_others(self.store, self.channels)

    def receive(self, *events):
        self.intake.append(self._pipeline.batches(encode(events), "logs", False, self.now, None))
        self._detect()

    def send(self, *events):
        """Receive them, and do all that is due."""
        self.receive(*events)
        self.settle()

    def wait(self, duration, steps=1):
        for _ in range(steps):
            self.now += duration // steps
            self.settle()

    def wait_for_retry(self):
        """Returns how many seconds that took."""
        before = self.now
        self.wait(self.read(lambda db: db.value("SELECT MAX(due) FROM notices")) - self.now)
        return (self.now - before) / SECOND

    def settle(self):
        for _ in range(200):
            if reports := self.troubles.take_due():
                self.write(log.append_own, self._pipeline.batch_of(reports), self.now)
            self._detect()
            if not any([self.step(place) for place in range(len(self._senders))]):  # noqa: C419 - each gets a turn
                return
        raise AssertionError("the senders never rest")

    def step(self, place=0):
        return self._loop.run(self._senders[place].step())

    def alerts(self):
        return self.read(lambda db: list(alerts.in_order(db)))

    def fates(self, alert=None):
        """The state of each notice of this alert, by default the oldest."""
        return [(r.channel, r.state) for r in self.history(alert)]

    def history(self, alert=None):
        return self.read(outbox.history, (alert or self.alerts()[0]).alert_id)

    def told_siem(self):
        return [(e["change"], e["count"]) for e in self.events() if e["event"] == "forwarder.alert"]

    def _detect(self):
        while self.write(self._detector.step):
            pass
