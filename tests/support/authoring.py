"""Writing files in a folder and running `forwarder` there, in this process."""

import json
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper
from textwrap import dedent
from typing import NamedTuple
from unittest.mock import patch

from forwarder.cli import main


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def row(self, word):
        """The first line with that word in it, with single spaces."""
        return next(" ".join(line.split()) for line in self.out.splitlines() if word in line)


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return path


def run(folder, *arguments):
    """An exception that would have been a traceback fails the test."""
    code, streams = 0, [TextIOWrapper(BytesIO(), "utf-8", write_through=True) for _ in range(2)]
    command = patch.object(sys, "argv", ["forwarder", *map(str, arguments)])
    with chdir(folder), command, redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        try:
            main()
        except SystemExit as ended:
            code = ended.code
    return Ran(code, *(stream.buffer.getvalue().decode() for stream in streams))
