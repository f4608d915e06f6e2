"""Who may ask: checks of Host, Origin, the token and the size, and headers that bind browsers."""

import base64
import binascii
import ipaddress
import re
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgmotif.errors import InputError
from kgmotif.web.routing import Json

MAX_BODY_BYTES = 8 << 20
_SHORTEST_TOKEN = 16
_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
# A browser asks for the token as a password, and then sends it with the explorer's own requests.
_CHALLENGE = {"www-authenticate": 'Basic realm="kgmotif"'}


@dataclass(frozen=True, repr=False)
class Access:
    """Whom a server answers.

    Attributes:
        address: Where the server listens. Any but a loopback address needs a token.
        token: The secret that every request must carry, if any.
        host_names: What else the Host header may say, such as a proxy's name. Without any, a
            loopback server answers to loopback names only, and another to every name.
    """

    address: str = "127.0.0.1"
    token: str | None = None
    host_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.token is None and not _is_loopback(self.address):
            raise InputError(
                f"Other machines can reach {self.address!r}, so it needs a token. Put a secret of "
                f"{_SHORTEST_TOKEN} characters or more in KGMOTIF_TOKEN, or in a --token-file."
            )
        if self.token is not None and not re.fullmatch(f"[ -~]{{{_SHORTEST_TOKEN},}}", self.token):
            raise InputError(
                f"A token is one line of ASCII, of {_SHORTEST_TOKEN} characters or more."
            )

    def refusal(self, method: str, headers: Headers) -> Json | None:
        """The answer that refuses a request with these headers, or None if it may go on."""
        host = headers.get("host", "")
        if not self._answers_to(_name_in(host)):
            problem = f"This server does not answer to the name {host!r}. See --allow-host."
            return Json({"detail": problem}, 400)
        if self._is_from_another_site(method, headers):
            return Json({"detail": "Pages of other sites may not use this server."}, 403)
        if self.token is None and not all(map(_is_loopback, _forwarded_clients(headers))):
            problem = (
                "A proxy lets other machines reach this server, so it needs a token. "
                "Start it with KGMOTIF_TOKEN or --token-file."
            )
            return Json({"detail": problem}, 403)
        if self.token is not None and not secrets.compare_digest(
            _token_in(headers.get("authorization", "")), self.token.encode()
        ):
            problem = "Send the token as 'Authorization: Bearer TOKEN', or as a password."
            return Json({"detail": problem}, 401, _CHALLENGE)
        return None

    def _answers_to(self, name: str) -> bool:
        """Whether the Host header may give this name.

        Another site can point its own name at this machine, but it does not have the token.
        """
        is_open = not self.host_names and not _is_loopback(self.address)
        return is_open or _is_loopback(name) or name in map(_name_in, self.host_names)

    def _is_from_another_site(self, method: str, headers: Headers) -> bool:
        is_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        if headers.get("sec-fetch-site") not in (None, "same-origin", "none") and not is_link:
            return True
        origin = headers.get("origin")
        if origin is None:
            return False
        # A proxy may have put its own Host in place of the browser's.
        own = (headers.get("host", ""), *self.host_names)
        return origin.partition("://")[2].lower() not in {name.lower() for name in own if name}


class Guard:
    """Middleware that refuses what `access` does, limits bodies, and adds the headers."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self.access.refusal(scope["method"], Headers(scope=scope))
        answer = refusal or self.app
        return await answer(scope, _limited(receive), send_with_headers)


def _limited(receive: Receive) -> Receive:
    """Receive a body, but none that is too large. Starlette's own limit does not answer in JSON."""
    size = 0

    async def receive_part() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise HTTPException(
                413, f"A body may have {MAX_BODY_BYTES >> 20} MiB. Send it in parts."
            )
        return message

    return receive_part


def _is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _forwarded_clients(headers: Headers) -> list[str]:
    """The addresses that proxies say they have taken this request from."""
    clients = re.findall(r'for="?([^";,]+)', ",".join(headers.getlist("forwarded")), re.IGNORECASE)
    for line in [*headers.getlist("x-forwarded-for"), *headers.getlist("x-real-ip")]:
        clients += [client.strip().removeprefix("::ffff:") for client in line.split(",")]
    return [client if _is_loopback(client) else _name_in(client) for client in clients]


def _name_in(host: str) -> str:
    """The name in a Host header, without its port. It is empty if the header is malformed."""
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _token_in(authorization: str) -> bytes:
    """The token in an Authorization header: a bearer token, or a password."""
    scheme, _, credentials = authorization.encode("latin-1").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    if scheme.lower() != b"basic":
        return b""
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except binascii.Error:
        return b""
