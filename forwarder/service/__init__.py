"""`forwarder serve`: the parts, wired together.

receiver -> pipeline -> intake -> store -> detector -> outbox -> a sender for each channel
                                        -> a courier for each destination
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from forwarder import admin
from forwarder.detect.detector import Detector
from forwarder.detect.engine import publish
from forwarder.forward import destination_for
from forwarder.forward.courier import Courier
from forwarder.intake import Intake
from forwarder.notify import outbox
from forwarder.notify.channels import Channel, channels_of
from forwarder.notify.sender import Sender
from forwarder.pipeline import Pipeline
from forwarder.receiver import Receiver
from forwarder.rules.model import Rule
from forwarder.service import logs
from forwarder.service.housekeeping import HOUSEKEEPING, keep_house, mind_removed
from forwarder.service.reload import Reloader, fingerprint
from forwarder.service.reporter import Reporter
from forwarder.service.server import Server
from forwarder.service.tasks import Crew, Job, lead
from forwarder.settings import Settings
from forwarder.store import Db, Store, counters, readers
from forwarder.store.readers import CHANNEL, DESTINATION, DETECTOR, Lease
from forwarder.troubles import Troubles
from forwarder.units import Clock, plural

log = logging.getLogger(__name__)


class Service:
    """An async context manager: inside it, the service is running."""

    def __init__(self, settings: Settings, load: Callable[[], Settings], store: Store, clock: Clock) -> None:
        config = settings.config
        self.settings, self._store, self._clock = settings, store, clock
        self._troubles = troubles = Troubles(clock)
        self._crew = Crew(troubles)
        self._intake = Intake(store, config.max_size, troubles, clock)
        self._receiver = Receiver(self._intake, troubles, clock)
        self._reporter = Reporter(store, troubles, clock)
        self.reloader = Reloader(settings, load, self._apply, troubles)
        self._tls = config.tls.context() if config.tls else None
        console = admin.app(store, lambda: self.settings, lambda: self._intake.fault, clock)
        self.otlp = Server(self._receiver, "listen", config.listen, self._tls)
        self.admin = Server(console, "admin", config.admin, None if config.admin.is_loopback else self._tls)

    async def __aenter__(self) -> "Service":
        mind_removed(self._store, self.settings.config.forward, self._troubles)  # Before new events are owed to them.
        self._intake.warm_up()
        await self._apply(self.settings)
        self._serving = [self.otlp.start(), self.admin.start()]
        self._announce()
        return self

    async def __aexit__(self, *_: object) -> None:
        """Requests in flight are finished first. Everything else takes up from the store at the next start."""
        self.otlp.should_exit = self.admin.should_exit = True
        await asyncio.gather(*self._serving, return_exceptions=True)
        await self._crew.assign({})
        await self._intake.close()
        log.info("Stopped")

    async def until(self, stop: asyncio.Event) -> None:
        """Return when told to stop. A server that dies takes the process down."""
        stopping = asyncio.create_task(stop.wait())
        done, _ = await asyncio.wait([stopping, *self._serving], return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        for task in done:
            task.result()

    async def _apply(self, settings: Settings) -> None:
        config = settings.config
        logs.configure(config.log_format, config.log_level)
        pipeline = await asyncio.to_thread(Pipeline, settings.catalog, settings.rules, self._rule_failed)
        channels = await asyncio.to_thread(channels_of, config)
        await self._store.write(_register, settings)
        self.settings, self._intake.max_size = settings, config.max_size
        self._receiver.use(pipeline, config.tokens)
        if self._tls and config.tls:
            self._tls.load_cert_chain(config.tls.cert, config.tls.key)
        await self._crew.assign(self._jobs(settings, pipeline, channels))

    def _jobs(self, settings: Settings, pipeline: Pipeline, channels: list[Channel]) -> dict[str, Job]:
        """All that runs in the background."""
        config, written = settings.config, settings.source.document.data
        store, troubles, clock = self._store, self._troubles, self._clock
        version = object()  # For jobs that depend on nearly everything.
        jobs = {
            "intake": Job(self._intake.run),
            "reload": Job(self.reloader.run),
            "report": Job(partial(self._reporter.run, pipeline, settings.rules, channels), version),
        }

        def reader(name: str, work: Callable[[Lease], Awaitable[None]], *depends_on: object) -> None:
            jobs[name] = Job(partial(lead, store, name, work), depends_on)

        def detect(lease: Lease) -> Awaitable[None]:
            post = partial(outbox.post, channels=channels)
            return Detector(settings.rules, post, lambda: not self._intake.fault, store, lease, clock).run()

        def forward(name: str, lease: Lease) -> Awaitable[None]:
            destination = destination_for(config.forward[name], settings.catalog)
            return Courier(name, destination, store, lease, troubles, clock).run()

        def notify(channel: Channel, lease: Lease) -> Awaitable[None]:
            return Sender(channel, config.admin_url, store, lease, troubles, clock).run()

        reader(DETECTOR, detect, version)
        reader(HOUSEKEEPING, lambda _: keep_house(config, channels, store, troubles, clock), version)
        for name, target in config.forward.items():
            files = fingerprint([*config.agents, *filter(None, [target.ca_file])])
            reader(DESTINATION + name, partial(forward, name), written["forward"][name], config.lists, files)
        for channel in channels:
            route = channel.route
            reader(
                CHANNEL + channel.name,
                partial(notify, channel),
                route.url,
                route.burst,
                route.stalled_after,
                config.admin_url,
            )
        return jobs

    def _rule_failed(self, rule: Rule, error: Exception) -> None:
        self._intake.counts[counters.RULE_ERRORS + rule.id] += 1
        reason = f"The rule {rule.id} could not be tested on an event ({type(error).__name__}). The event was kept."
        self._troubles.report("rule_failed", reason, rule=rule.id)

    def _announce(self) -> None:
        config = self.settings.config
        access = plural(len(config.tokens), "token") if config.tokens else "no token needed"
        targets = [f"{name} ({target.type}, {target.url})" for name, target in config.forward.items()]
        log.info("Listening for OTLP on %s (%s)", self.otlp.url, access)
        log.info("Console and /metrics on %s (`forwarder console` prints the sign-in link)", self.admin.url)
        log.info("Loaded %s; the store is %s", plural(len(self.settings.rules), "rule"), self._store.name)
        log.info("Alerts go to %s", ", ".join(config.notify) or "this terminal; add channels under `notify`")
        log.info("Events go to %s", ", ".join(targets) or "the store alone; add destinations under `forward`")


def _register(db: Db, settings: Settings) -> None:
    """Before any event is kept under these settings: their rules are known, and their destinations will get it."""
    publish(db, settings.rules)
    for name in sorted(settings.config.forward):
        readers.register(db, DESTINATION + name)
