"""Real servers on loopback, which `tests/real/install.sh` installs. Neither will run as root."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg

from tests.support.fakes import free_port
from tests.support.process import eventually, fetch


class _Server:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="forwarder-server-"))
        self._as_user = {"cwd": self.folder}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            self._as_user |= {"user": "nobody"}

    def _run(self, *command):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_user)

    def _launch(self, is_up, *command, **options):
        with (self.folder / "log.txt").open("a") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_user, **options)

        def answers():
            assert self._process.poll() is None, (self.folder / "log.txt").read_text()
            with suppress(OSError, psycopg.OperationalError):
                return is_up()

        eventually(answers, 180)

    def stop(self):
        self._process.send_signal(self._stop_signal)
        self._process.wait(60)

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(_Server):
    _stop_signal = signal.SIGQUIT  # At once, as in a crash.

    def __init__(self):
        super().__init__()
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
        self._bin, self._names = Path(found[0]).resolve().parent, count()
        self._run(self._bin / "initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync", "-D", "data")
        self.start()

    def start(self):
        where = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self._launch(lambda: self.sql("SELECT 1"), self._bin / "postgres", *where)

    def url(self, database):
        return f"postgresql://postgres:database-secret@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        """Its URL."""
        self.sql(f"CREATE DATABASE {(name := f'store_{next(self._names)}')}")
        return self.url(name)


class OpenSearch(_Server):
    _stop_signal = signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        prefix = Path(os.environ.get("OPENSEARCH_PREFIX", "/var/tmp/forwarder-opensearch"))
        home = prefix / "libexec/opensearch"
        self._run("cp", "-rL", home / "config", "config")
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
        }
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": self.folder / "data",
            "path.logs": self.folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        options = [f"-E{name}={value}" for name, value in settings.items()]
        health = f"{self.url}/_cluster/health"
        self._launch(lambda: fetch(health).status == 200, home / "bin/opensearch", *options, env=environment)

    def call(self, method, path, body=None):
        answer = fetch(self.url + path, body and json.dumps(body), {"Content-Type": "application/json"}, method)
        return json.loads(answer.body)
