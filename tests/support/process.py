"""The real `forwarder serve` process, in a folder of its own."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import yaml

from forwarder.demo.traffic import SCOPE, resource_of
from forwarder.otlp.encode import encode
from forwarder.units import iso_from_nanos

COMMAND = [sys.executable, "-m", "forwarder"]
PROTOBUF, JSON = "application/x-protobuf", "application/json"
_serial = count(1)


def eventually(probe, seconds=40):
    """What `probe` returns, as soon as that is true."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(0.03)
    return found


def cursor_event(name="api.request", attributes=(), user=1, **fields):
    """An event to `encode`, with an id of its own."""
    attributes = {"cursor.event.id": f"event-{next(_serial)}", **dict(attributes)}
    event = {"event": f"cursor.{name}", "time": iso_from_nanos(time.time_ns()), "attributes": attributes}
    return event | {"resource": resource_of(user, "desktop"), "scope": SCOPE} | fields


def hook_failure(hook="lint", **fields):
    attributes = {"cursor.hook.name": hook, "cursor.hook.outcome": "failed"}
    return cursor_event("hook.execution_complete", attributes, **fields)


def ids_of(events):
    return [event["attributes"]["cursor.event.id"] for event in events]


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes


def fetch(url, body=None, headers=(), method=None, tls=None):
    parts = urlsplit(url)
    kind = (http.client.HTTPSConnection, {"context": tls}) if tls else (http.client.HTTPConnection, {})
    connection = kind[0](parts.netloc, timeout=40, **kind[1])
    try:
        target = parts._replace(scheme="", netloc="").geturl()
        connection.request(method or ("GET" if body is None else "POST"), target, body, dict(headers))
        reply = connection.getresponse()
        return Answer(reply.status, reply.headers, reply.read())
    finally:
        connection.close()


class Forwarder:
    """`config` is its forwarder.yaml, with ports chosen by the system. See `launch` for `fake_services`."""

    def __init__(self, folder, fake_services=None, command=COMMAND, **config):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = {"listen": "127.0.0.1:0", "admin": "127.0.0.1:0"}
        self.configure(**config)
        self.process = None
        self._command = [sys.executable, str(Path(__file__).with_name("launch.py"))] if fake_services else command
        self._environment = os.environ | {"FAKE_SERVICES": fake_services or "", "NO_PROXY": "*", "no_proxy": "*"}

    def configure(self, **changes):
        self.config |= changes
        (self.folder / "next.tmp").write_text(yaml.safe_dump(self.config))
        (self.folder / "next.tmp").replace(self.folder / "forwarder.yaml")

    def start(self, wait=True):
        self._log_start = len(self.log)
        with (self.folder / "log.txt").open("a") as log:
            command = [*self._command, "serve"]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, env=self._environment)
        return self.wait() if wait else self

    def wait(self):
        def announced():
            assert self.process.poll() is None, self.log
            return re.search(r"OTLP on (\S+).*\n.*metrics on (\S+)", self.log[self._log_start :])

        self.url, self.admin_url = eventually(announced).groups()
        return self

    @property
    def log(self):
        return (self.folder / "log.txt").read_text() if (self.folder / "log.txt").exists() else ""

    def stop(self, how=signal.SIGTERM):
        """Returns its exit code."""
        if self.process:
            self.process.send_signal(how)
            return self.process.wait(20)
        return None

    def kill(self):
        return self.stop(signal.SIGKILL)

    def reload(self, **changes):
        before = self.log.count("Reloaded")
        self.configure(**changes)
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: self.log.count("Reloaded") > before)

    def post(self, body, path="/v1/logs", media=PROTOBUF, headers=(), **options):
        return fetch(self.url + path, body, {"Content-Type": media} | dict(headers), **options)

    def send(self, *events):
        """Send them as one request, which must get 200. Returns their ids."""
        answer = self.post(encode(events))
        assert answer.status == 200, answer
        return ids_of(events)

    def run(self, *arguments):
        """Another command, with the same configuration."""
        command = [*self._command, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, env=self._environment)

    def json(self, *arguments):
        """The objects that a command prints with `--format json`."""
        done = self.run(*arguments, "--format", "json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]
