"""Posts to a receiver, which may do anything: hang, drip bytes, or send without end.

Ordinary timeouts start again with every byte, so the request runs on an event loop, where one
deadline covers all of it. It uses the bare transport, which follows no redirect, keeps no cookie,
and reads neither a proxy nor credentials from the environment.
"""

import asyncio
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from time import time

import httpx2

DEADLINE_SECONDS = 15
# A body is of no interest, but only after it can the connection take the next message.
BODY_SECONDS = 0.2
MAX_BODY_BYTES = 64 * 1024
HEADERS = {"content-type": "application/json", "user-agent": "Goldsmith"}


@dataclass(frozen=True)
class PostOutcome:
    status: int | None = None
    fault: str = ""  # empty if the message was taken
    retry_after: float = 0  # seconds


class ReceiverConnection:
    """For one thread. Close it after use."""

    def __init__(self) -> None:
        self._loop = asyncio.Runner()
        self._transport = httpx2.AsyncHTTPTransport(verify=_certificates())

    def post(self, address: str, headers: dict[str, str], body: str) -> PostOutcome:
        try:
            request = httpx2.Request("POST", address, headers=HEADERS | headers, content=body)
            return self._loop.run(self._exchange(request))
        except TimeoutError:
            return PostOutcome(fault=f"No reply within {DEADLINE_SECONDS} seconds.")
        except Exception as error:  # sockets, TLS and HTTP each fail in ways of their own
            return PostOutcome(fault=_reason(error))

    def close(self) -> None:
        with self._loop:
            self._loop.run(self._transport.aclose())

    async def _exchange(self, request: httpx2.Request) -> PostOutcome:
        async with asyncio.timeout(DEADLINE_SECONDS):
            reply = await self._transport.handle_async_request(request)
        try:
            with suppress(TimeoutError, httpx2.TransportError, OSError):
                async with asyncio.timeout(BODY_SECONDS):
                    async for _ in reply.aiter_raw():  # raw, so that nothing is decompressed
                        if reply.num_bytes_downloaded > MAX_BODY_BYTES:
                            break
        finally:
            await reply.aclose()
        return _outcome(reply.status_code, reply.headers.get("retry-after", ""))


@cache
def _certificates() -> ssl.SSLContext:
    """The system's, or those that SSL_CERT_FILE or SSL_CERT_DIR names."""
    return httpx2.create_ssl_context()


def _outcome(status: int, retry_after: str) -> PostOutcome:
    if 200 <= status < 300:
        return PostOutcome(status)
    fault = f"The receiver answered {status} {httpx2.codes.get_reason_phrase(status)}".strip()
    advice = " Redirects are not followed, so give the final address." if status // 100 == 3 else ""
    return PostOutcome(status, f"{fault}.{advice}", _seconds(retry_after))


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time()
    except (ValueError, OverflowError):
        return 0


def _reason(error: BaseException) -> str:
    """In fixed words, since an error's own may quote the address or what the receiver sent."""
    for cause in _causes(error):
        match cause:
            case ssl.SSLCertVerificationError():
                return "The receiver’s certificate is not trusted, or is not for this host."
            case ssl.SSLError():
                return "No secure connection could be made. Does the receiver speak HTTPS?"
            case socket.gaierror():
                return "The host’s name was not found."
    if isinstance(error, httpx2.ConnectError):
        return "No connection could be made. Is the receiver running?"
    return "The connection broke, or the reply was not HTTP."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
