"""Reloading the settings on SIGHUP, and when their files change."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from forwarder import yamlfile
from forwarder.settings import ConfigFile, Settings
from forwarder.store import StoreError
from forwarder.troubles import Troubles
from forwarder.units import plural
from forwarder.yamlfile import UsageError

log = logging.getLogger(__name__)

LOOK_SECONDS = 1
RETRY_LOOKS = 5  # The mistake may be mended in a file that only the refused settings name, and that we do not watch.
SETTLE_SECONDS = 0.3  # An editor may save in several steps, and a file caught half-way can still be valid.


def fingerprint(paths: Iterable[Path]) -> list[object]:
    """It follows links, so it changes when Kubernetes swaps the folder behind a ConfigMap."""
    marks: list[object] = []
    for path in paths:
        with suppress(OSError):
            for file in yamlfile.find(path):
                stat = file.stat()
                marks.append((file, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size))
    return marks


class Reloader:
    def __init__(
        self,
        settings: Settings,
        load: Callable[[], Settings],
        apply: Callable[[Settings], Awaitable[None]],
        troubles: Troubles,
    ) -> None:
        self.asked = asyncio.Event()
        self._settings, self._load, self._apply, self._troubles = settings, load, apply, troubles
        self._seen = fingerprint(settings.inputs())
        self._mistake: str | None = None  # Why the files, as they are, were refused.

    async def run(self) -> None:
        for looks in count():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.asked.wait(), LOOK_SECONDS)
            found = await self._look()
            if self.asked.is_set() or found != self._seen:
                while not self.asked.is_set() and found != (found := await self._look(after=SETTLE_SECONDS)):
                    pass
                self._mistake = None
            elif not self._mistake or looks % RETRY_LOOKS:
                continue
            self.asked.clear()
            self._seen = []  # If the store is down, the next look tries again.
            with suppress(StoreError):
                await self._reload()
                self._seen = found  # If the set of files has changed, that costs one more reload, and misses no edit.

    async def _look(self, after: float = 0) -> list[object]:
        await asyncio.sleep(after)
        return await asyncio.to_thread(fingerprint, self._settings.inputs())

    async def _reload(self) -> None:
        try:
            settings = await asyncio.to_thread(self._load)
            _require_same_footing(self._settings.source, settings.source)
        except UsageError as mistake:
            if str(mistake) != self._mistake:
                self._mistake = str(mistake)
                log.error("Not reloaded: %s", mistake)
                self._troubles.report("reload_failed", f"The old settings still apply. {self._mistake.splitlines()[0]}")
            return
        await self._apply(settings)
        self._settings, self._mistake = settings, None
        log.info("Reloaded: %s", plural(len(settings.rules), "rule"))


def _require_same_footing(old: ConfigFile, new: ConfigFile) -> None:
    """Applying only the rest could, say, drop the tokens while the port is still open to the network."""
    if old.document.node.value and not new.document.node.value:
        raise UsageError(f"{old.document.path}: it is gone, or empty. Put it back, or restart to run on the defaults.")
    changed = [key for key in ("listen", "admin", "store") if getattr(old.config, key) != getattr(new.config, key)]
    if bool(old.config.tls) != bool(new.config.tls):
        changed.append("tls")
    if changed:
        raise new.document.error(changed[:1], "this changes only at a restart. Restart, or change it back.")
