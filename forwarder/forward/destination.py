"""What every destination shares: HTTP, and the three things that an answer can mean.

An event is delivered, or is to be tried later, or is itself refused. Whatever we do not understand means later.
Reasons are in our own words, because an answer can quote a token or an event.
"""

import asyncio
import os
from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple, Self

import aiohttp
import orjson
from isal import igzip

from forwarder.config import Target

REQUEST_BYTES = 950_000  # Splunk Cloud may take no more than a million.
_TIMEOUT = aiohttp.ClientTimeout(total=90, sock_connect=10)  # Elasticsearch may wait a minute for its shards.
_REMEDIES = {
    **dict.fromkeys([301, 302, 303, 307, 308], "Redirects are not followed: set `url` to the final address"),
    401: "Check the credentials",
    403: "Check the credentials and their rights",
    **dict.fromkeys([404, 405], "Check the path and the port in `url`"),
    **dict.fromkeys([429, 500, 502, 503, 504], "It is busy or unwell"),
}


class TryLater(Exception):
    """Nothing is wrong with the events."""


class Refused(Exception):
    """At least one of the events is unacceptable. `suspect` is the place of the one that was blamed, if any."""

    def __init__(self, reason: str, suspect: int | None = None) -> None:
        super().__init__(reason)
        self.suspect = suspect


Failures = Mapping[int, TryLater | Refused]  # By the event's place in the request.


class Reply(NamedTuple):
    status: int
    body: bytes
    cookies: dict[str, str]

    def json(self) -> dict[str, Any]:
        with suppress(orjson.JSONDecodeError):
            if isinstance(parsed := orjson.loads(self.body), dict):
                return parsed
        return {}

    def failure(self) -> TryLater | Refused:
        """For an answer that means nothing particular to this kind of destination."""
        if self.status == 413:
            return Refused("It answered 413: the request is too large.")
        remedy = _REMEDIES.get(self.status, "That is not what this `type` of destination says: check `url`")
        return TryLater(f"It answered {self.status}. {remedy}.")


class Destination(ABC):
    """Use it as an async context manager. An event is a line of JSON, as the store keeps it."""

    width = 4  # Requests under way at once.
    overhead = 0  # Bytes that it adds to each line, if its limit is near REQUEST_BYTES.

    def __init__(self, target: Target, headers: dict[str, str]) -> None:
        self.target, self._headers = target, {"User-Agent": "Forwarder"} | headers

    @abstractmethod
    async def send(self, lines: list[bytes]) -> Failures:
        """Raises TryLater or Refused for the request as a whole. Events with no failure are delivered."""

    def requests(self, lines: list[bytes]) -> list[list[bytes]]:
        """The lines, in as few requests as will do."""
        ends = list(accumulate(map(self.overhead.__add__, map(len, lines)), initial=0))
        parts, start = [], 0
        while start < len(lines):
            stop = max(bisect(ends, ends[start] + REQUEST_BYTES) - 1, start + 1)
            parts.append(lines[start:stop])
            start = stop
        return parts

    async def post(self, url: str, encode: Callable[[list[bytes]], bytes], lines: list[bytes]) -> Reply:
        if not self.target.gzip:
            return await self.call("POST", url, await asyncio.to_thread(encode, lines))
        body = await asyncio.to_thread(lambda: igzip.compress(encode(lines), 1, mtime=0))
        return await self.call("POST", url, body, {"Content-Encoding": "gzip"})

    async def call(self, method: str, url: str, body: bytes, headers: dict[str, str] | None = None) -> Reply:
        try:
            data = aiohttp.BytesPayload(memoryview(body))
            async with self._session.request(method, url, data=data, headers=headers, allow_redirects=False) as reply:
                cookies = {name: cookie.coded_value for name, cookie in reply.cookies.items()}
                return Reply(reply.status, await reply.read(), cookies)
        except aiohttp.ClientConnectorCertificateError as error:
            why = getattr(error.certificate_error, "verify_message", "invalid")
            raise TryLater(
                f"Its certificate is not trusted ({why}). Check the host in `url`, or set `ca_file`."
            ) from None
        except aiohttp.ClientSSLError:
            raise TryLater("The TLS handshake failed. Check whether `url` should start with http://.") from None
        except TimeoutError:
            raise TryLater("It did not answer in time. Check the network and its load.") from None
        except (aiohttp.ClientError, OSError) as error:
            number = getattr(error, "errno", None) or 0
            why = "unknown host" if isinstance(error, aiohttp.ClientConnectorDNSError) else "the connection broke"
            raise TryLater(
                f"It cannot be reached ({os.strerror(number) if number > 0 else why}). Check `url`."
            ) from None

    async def __aenter__(self) -> Self:
        connector = aiohttp.TCPConnector(ssl=self.target.url.startswith("http:") or self.target.context())
        self._session = aiohttp.ClientSession(
            connector=connector,
            headers=self._headers,
            timeout=_TIMEOUT,
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self.target.proxy,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()
