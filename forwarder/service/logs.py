"""The service's log, as text or JSON. No level shows a token, a channel's URL or content."""

import logging
import sys
import traceback

from forwarder.fields import to_json
from forwarder.notify.services import PRINTED
from forwarder.text import printable
from forwarder.units import SECOND, iso


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time, level, text = iso(int(record.created * SECOND)), record.levelname.lower(), record.getMessage()
        if record.name == "asyncio":  # Further lines quote arguments.
            text = text.partition("\n")[0]
        if record.exc_info and record.exc_info[0]:  # Where and what, but not its message, which can quote anything.
            text = f"{text}: {record.exc_info[0].__name__}\n{''.join(traceback.format_tb(record.exc_info[2]))}".rstrip()
        details = getattr(record, "details", {})
        if self._as_json:
            text = text.encode(errors="replace").decode()
            return to_json({"time": time, "level": level, "message": text.strip()} | details).decode()
        notes = "".join(f" {key}={value}" for key, value in details.items())
        return f"{time} {level:7} " + "\n    ".join(map(printable, (text + notes).split("\n"))).rstrip(" ")


def configure(log_format: str, level: str) -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(Formatter(log_format == "json"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)  # Libraries say too much below that.
    logging.getLogger("forwarder").setLevel(level.upper())
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # It warns of every scanner's probe.
    PRINTED.setLevel(logging.INFO)
