"""Printing. Event text is never read as markup, and cannot move the cursor."""

import json
import sys
from collections.abc import Iterable, Sequence

from forwarder.fields import to_json
from forwarder.text import printable


def say(text: str = "") -> None:
    print("\n".join(map(printable, text.split("\n"))), flush=True)


def complain(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr)


def emit(objects: Iterable[object]) -> None:
    sys.stdout.buffer.writelines(map(_json_line, objects))
    sys.stdout.buffer.flush()  # Here, a reader that has left (`| head`) ends the command quietly.


def _json_line(item: object) -> bytes:
    text = to_json(item).decode()
    if not text.isprintable():  # JSON lets some control characters through unescaped.
        text = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
    return f"{text}\n".encode()


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, with numbers to the right. Nothing is cut, so that ids can be copied."""
    listed = list(rows)
    cells = [[f"{cell:,}" if isinstance(cell, int) else printable(str(cell)) for cell in row] for row in listed]
    cells.insert(0, [heading.upper() for heading in headings])
    widths = [max(map(len, column)) for column in zip(*cells)]
    align = [str.rjust if isinstance(cell, int) else str.ljust for cell in (listed[0] if listed else headings)]
    lines = ("  ".join(pad(cell, width) for pad, cell, width in zip(align, row, widths)).rstrip() for row in cells)
    print("\n".join(lines), flush=True)
