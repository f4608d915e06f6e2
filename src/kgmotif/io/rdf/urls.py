"""An endpoint's URL, and the secrets in it."""

import re
from urllib.parse import SplitResult, urlsplit

from kgmotif.errors import InputError

_SECRET_ARGUMENT = re.compile(r"[^=]*(?:pass|pwd|secret|token|key|auth|sig)[^=]*=", re.IGNORECASE)
# A bare /, ? or # in a password ends the host early, and the @ comes after it.
_CUT_LOGIN = re.compile(r"https?://[^/?#]*:[^/?#]*(?=[/?#])(?:(?!\?[\w.-]+=).)*@", re.IGNORECASE)


def checked_parts(url: str) -> SplitResult:
    """The parts of a URL. Where they are in doubt, the error quotes none: any may be a password."""
    if not url.lower().startswith(("http://", "https://")):
        raise InputError("An endpoint's URL starts with http:// or https://.")
    if _CUT_LOGIN.match(url) or not _has_host(url):
        raise InputError(
            "An endpoint's URL is like https://USER:PASSWORD@HOST:PORT/PATH, where the login and "
            "the port are optional. In a login or a path, write %40 for @. In a login, also write "
            "%2F for /, %3F for ?, %23 for #, %5B for [ and %5D for ]."
        )
    return urlsplit(url)


def _has_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def without_secrets(source: str) -> str:
    """A source of a graph, fit to show or save: a URL loses its login, passwords and keys.

    >>> without_secrets("https://me:p@ss@example.org/sparql?api_key=1&timeout=0")
    'https://example.org/sparql?timeout=0'
    >>> without_secrets("data/me@home.ttl")
    'data/me@home.ttl'
    """
    if not source.lower().startswith(("http://", "https://")):
        return source
    parts = checked_parts(source)
    arguments = [each for each in parts.query.split("&") if not _SECRET_ARGUMENT.match(each)]
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, query="&".join(arguments), fragment="").geturl()


def secrets_in(parts: SplitResult) -> list[str]:
    """The password, or else the user's name, which may be a token, and the values of keys."""
    keys = [each for each in parts.query.split("&") if _SECRET_ARGUMENT.match(each)]
    found = [parts.password or parts.username, *(key.partition("=")[2] for key in keys)]
    return [secret for secret in found if secret]
