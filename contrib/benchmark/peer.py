"""Fluent Bit on the same job: OTLP in, a synced buffer on disk, and HEC out."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from contrib.benchmark.rig import Sink, on_its_own_core
from tests.support.fakes import free_port
from tests.support.process import eventually

# It has no dedupe of its own. This remembers the last million ids, in memory.
DEDUPE = """
local seen, ring, place = {}, {}, 0
function dedupe(tag, time, group, metadata, record)
  local id = metadata.otlp.attributes["cursor.event.id"]
  if seen[id] then return -1, time, metadata, record end
  place = place % 1000000 + 1
  if ring[place] then seen[ring[place]] = nil end
  ring[place], seen[id] = id, true
  return 0, time, metadata, record
end
"""


@contextmanager
def fluent_bit(binary: Path, sink: Sink, *, dedupe: bool) -> Iterator[tuple[int, int]]:
    """Its process id and its port."""
    here, port = "127.0.0.1", free_port()
    receiver = {"name": "opentelemetry", "listen": here, "port": port, "storage.type": "filesystem"}
    output = {"name": "splunk", "match": "*", "host": here, "port": sink.port, "splunk_token": "benchmark"}
    pipeline = {"inputs": [receiver], "outputs": [output | {"retry_limit": "no_limits"}]}
    if dedupe:
        pipeline["filters"] = [{"name": "lua", "match": "*", "call": "dedupe", "code": DEDUPE}]

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((here, port)) == 0

    with TemporaryDirectory() as folder:
        service = {"flush": 0.2, "log_level": "error", "storage.path": folder, "storage.sync": "full"}
        (config := Path(folder, "peer.yaml")).write_text(
            yaml.safe_dump({"service": service, "pipeline": pipeline}, sort_keys=False)
        )
        with on_its_own_core():
            process = subprocess.Popen([binary, "--quiet", "--config", config], stderr=subprocess.DEVNULL)
        try:
            eventually(is_listening)
            yield process.pid, port
        finally:
            process.kill()
            process.wait()
