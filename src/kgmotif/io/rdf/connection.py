"""Queries over HTTP: logging in, waiting when asked to, and saying why a query failed."""

import html
import logging
import re
import time
from base64 import b64encode
from contextlib import suppress
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, IncompleteRead
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import SplitResult, quote, quote_plus, unquote, urlencode, urlsplit
from urllib.request import (
    BaseHandler,
    HTTPDigestAuthHandler,
    HTTPPasswordMgrWithDefaultRealm,
    HTTPRedirectHandler,
    Request,
    build_opener,
    urlopen,
)

from kgmotif.errors import InputError
from kgmotif.io.rdf.urls import checked_parts, secrets_in, without_secrets
from kgmotif.text import printable

READ_LESS = "Read a slice of it (--slice-class or --construct), or an export of it in a file."
MAX_TRIES = 8
MAX_WAIT_SECONDS = 300

_RESULTS = "application/sparql-results+json, application/sparql-results+xml;q=0.9"
# Servers and proxies commonly refuse a URL of 8 kB.
_LONGEST_URL = 7_000
_EXPLANATION_BYTES = 1 << 16
_EXPLANATION_LENGTH = 400
_MARKUP = re.compile(r"<(head|script|style)\b.*?(?:</\1>|$)|<[^<>]*>", re.DOTALL | re.IGNORECASE)

log = logging.getLogger(__name__)


class RefusedError(InputError):
    """The endpoint would not run a query as it was written."""


class Reply(NamedTuple):
    """An endpoint's answer."""

    content: bytes
    media_type: str
    headers: Message


class Connection:
    """A connection to one endpoint. Its `name`, errors and log hold no secret."""

    def __init__(self, url: str, timeout: float, token: str | None, contact: str | None) -> None:
        self.name = without_secrets(url)
        self._parts = checked_parts(url)
        self._timeout = timeout
        self._user_agent = _user_agent(contact)
        self._secrets = secrets_in(self._parts)
        self._opener = build_opener(_Redirects)
        if token is not None:
            self._secrets.append(token)
            self._opener.add_handler(_Bearer(self._parts, token))
        elif self._parts.username or self._parts.password:
            login = _Login(self._parts)
            self._secrets.append(login.token)
            self._opener.add_handler(login)

    def fetch(self, query: str, accepted: str = _RESULTS, most_bytes: int | None = None) -> Reply:
        """A whole answer in one of the `accepted` media types, or its first `most_bytes`."""
        waited = 0.0
        tries = 0
        while True:
            tries += 1
            try:
                request = self._request(query, accepted)
                with self._opener.open(request, timeout=self._timeout) as reply:
                    if not (cause := _why_partial(reply.status, reply.headers)):
                        content = _content_of(reply, most_bytes)
                        return Reply(content, reply.headers.get_content_type(), reply.headers)
                    problem = f"it gave only part of an answer ({cause})"
                    status = reply.status
            except HTTPError as error:
                with error:
                    problem = _explained(error)
                status = error.code
                if (seconds := _seconds_to_wait(error, tries)) is not None:
                    waited += seconds
                    if tries < MAX_TRIES and waited <= MAX_WAIT_SECONDS:
                        log.info(f"{self.name} is busy. Trying again in {seconds:.0f} s.")
                        time.sleep(seconds)
                        continue
                    problem = f"at try {tries} it asks for a wait of {seconds:,.0f} s: {problem}"
            except (OSError, HTTPException, ValueError) as error:
                reason = getattr(error, "reason", error)
                is_silent = isinstance(reason, TimeoutError)
                problem = f"no reply in {self._timeout:g} seconds" if is_silent else str(reason)
                status = None
            # Raised out here, so that it has no other error as its context: that may hold secrets.
            raise self._failure(status, problem)

    def quoted(self, words: str) -> str:
        """The endpoint's own words as one short line. They may repeat what was sent."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            plain = unquote(secret)
            for spelling in (secret, plain, quote(plain, safe=""), quote_plus(plain)):
                words = words.replace(spelling, "***")
        line = " ".join(words.split()).rstrip(".")
        if len(line) > _EXPLANATION_LENGTH:
            line = line[:_EXPLANATION_LENGTH] + " [...]"
        return printable(line)

    def _request(self, query: str, accepted: str) -> Request:
        """A GET, which caches can answer, unless the query is too long for one."""
        headers = {"Accept": accepted, "User-Agent": self._user_agent}
        address = urlsplit(self.name)
        form = urlencode({"query": query})
        url = address._replace(query="&".join(filter(None, [self._parts.query, form]))).geturl()
        if len(url) <= _LONGEST_URL:
            return Request(url, headers=headers)
        return Request(address._replace(query=self._parts.query).geturl(), form.encode(), headers)

    def _failure(self, status: int | None, problem: str) -> InputError:
        message = f"Cannot read the endpoint {self.name}: {self.quoted(problem)}."
        if status == HTTPStatus.UNAUTHORIZED:
            return InputError(
                f"{message} Give a valid login, as in https://USER:PASSWORD@HOST/, or token."
            )
        if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.INTERNAL_SERVER_ERROR):
            return RefusedError(f"{message} {READ_LESS}")
        return InputError(f"{message} {READ_LESS}")


def _user_agent(contact: str | None) -> str:
    """The program, its version and whom to tell of trouble, as Wikimedia's policy has it."""
    if contact is not None and not re.fullmatch(r"[ -'*-~]+", contact):
        raise InputError("A contact is an e-mail address or a URL, in ASCII and without brackets.")
    remark = f" ({contact})" if contact else ""
    return f"kgmotif/{version('kgmotif')}{remark} Python-urllib"


def _content_of(reply: HTTPResponse, most_bytes: int | None) -> bytes:
    content = bytearray()
    while (most_bytes is None or len(content) < most_bytes) and (block := reply.read(1 << 20)):
        content += block
    # Reading in blocks does not notice that the connection was closed early.
    if reply.length and reply.isclosed():
        raise IncompleteRead(b"", reply.length)
    return bytes(content)


class _Redirects(HTTPRedirectHandler):
    """Redirects that keep the query of a POST. They keep no login."""

    def redirect_request(self, request: Request, reply: Any, code: int, *rest: Any) -> Any:
        as_get = Request(request.full_url, headers=request.headers)
        moved = super().redirect_request(as_get, reply, code, *rest)
        if moved and code != HTTPStatus.SEE_OTHER:
            moved.data = request.data
        return moved


class _Bearer(BaseHandler):
    """Authentication by a token, with the URL's own server alone."""

    def __init__(self, parts: SplitResult, token: str) -> None:
        if not re.fullmatch("[!-~]+", token):
            raise InputError("A token is one word of ASCII, with no 'Bearer' before it.")
        self._parts = parts
        self._token = token

    def http_request(self, request: Request) -> Request:
        if _is_home(request, self._parts):
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        return request

    https_request = http_request


class _Login(HTTPDigestAuthHandler):
    """Basic authentication, or Digest if that is asked for, with the URL's own server alone.

    Basic does not wait to be asked for, since an endpoint may show strangers a part of its graph.
    """

    def __init__(self, parts: SplitResult) -> None:
        self._passwords = HTTPPasswordMgrWithDefaultRealm()
        super().__init__(self._passwords)
        self._login = (unquote(parts.username or ""), unquote(parts.password or ""))
        self.token = b64encode(":".join(self._login).encode()).decode()
        self._parts = parts

    def http_request(self, request: Request) -> Request:
        if _is_home(request, self._parts) and not request.has_header("Authorization"):
            request.add_unredirected_header("Authorization", f"Basic {self.token}")
        return request

    https_request = http_request

    def http_error_401(self, request: Request, reply: Any, code: int, *rest: Any) -> Any:
        is_answered = request.get_header("Authorization", "").startswith("Digest")
        if is_answered or not _is_home(request, self._parts):
            return None
        challenge = reply.headers.get("WWW-Authenticate") or _challenge_to_strangers(request)
        if not challenge.lower().startswith("digest "):
            return None
        reply.close()
        self._passwords.add_password(None, request.full_url, *self._login)
        return self.retry_http_digest_auth(request, challenge)


def _is_home(request: Request, home: SplitResult) -> bool:
    """Whether a request goes to the endpoint's own server, or from its HTTP to its HTTPS."""
    origin = _origin(urlsplit(request.full_url))
    host = home.hostname
    is_upgrade = _origin(home) == ("http", host, 80) and origin == ("https", host, 443)
    return origin == _origin(home) or is_upgrade


def _challenge_to_strangers(request: Request) -> str:
    """The challenge that a server sends to a request without a login.

    Virtuoso names its way of logging in only to a request that tried none.
    """
    try:
        bare = Request(request.full_url, request.data, request.headers)
        urlopen(bare, timeout=request.timeout).close()
    except HTTPError as error:
        with error:
            return error.headers.get("WWW-Authenticate", "")
    return ""


def _origin(parts: SplitResult) -> tuple[str, str | None, int]:
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _why_partial(status: int, headers: Message) -> str | None:
    """The reason why a reply is incomplete, or None if it is whole.

    Virtuoso answers with what it has when its time is up, and says so in the headers alone.
    """
    state = headers.get("X-SQL-State", "00000").strip()
    if state != "00000":
        return f"{state} {headers.get('X-SQL-Message', '')}".strip()
    return "206 Partial Content" if status == HTTPStatus.PARTIAL_CONTENT else None


def _explained(error: HTTPError) -> str:
    text = ""
    with suppress(OSError, HTTPException, ValueError):
        text = error.read(_EXPLANATION_BYTES).decode(errors="replace")
    if error.headers.get_content_type() == "text/html":
        text = html.unescape(_MARKUP.sub(" ", text))
    # Virtuoso goes on to repeat the query.
    explanation = text.partition("SPARQL query:")[0].strip()
    return ": ".join(filter(None, [f"it answered {error.code} {error.reason}", explanation]))


def _seconds_to_wait(error: HTTPError, tries: int) -> float | None:
    """How long to wait before trying again, or None if that would not help."""
    wish = error.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", wish):
        return float(wish)
    if (then := _moment(wish)) is not None:
        # By the endpoint's own clock, which may differ from ours.
        now = _moment(error.headers.get("Date", "")) or time.time()
        return max(then - now, 0)
    return 2.0 ** (tries - 1) if error.code == HTTPStatus.TOO_MANY_REQUESTS else None


def _moment(http_date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if parsed := parsedate_tz(http_date):
            return mktime_tz(parsed)
    return None
