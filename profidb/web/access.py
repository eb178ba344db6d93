"""Who may talk to the server. Nothing here knows about HTTP frameworks."""

import hashlib
import hmac
import ipaddress
import re
import socket
from collections.abc import Iterable, Mapping

from profidb.errors import InvalidArgumentError

MIN_TOKEN_LENGTH = 16

_HOST_HEADER = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?", re.ASCII)
_TOKEN_ADVICE = "set PROFIDB_TOKEN to a secret, such as the output of `openssl rand -hex 24`"


class Access:
    """The rules for a server that listens on `address` and may also be reached under `names`."""

    def __init__(self, address: str = "127.0.0.1", token: str | None = None, names: Iterable[str] = ()):
        self._names = {_checked_name(name) for name in names}
        self._local = _is_loopback(address)
        # A further name means a proxy in front, which opens even a loopback server to other machines.
        if token is None and (self._names or not self._local):
            raise InvalidArgumentError(f"other machines could connect, so a token is needed: {_TOKEN_ADVICE}")
        if token is not None and not re.fullmatch(f"[!-~]{{{MIN_TOKEN_LENGTH},}}", token):
            raise InvalidArgumentError(
                f"a token is at least {MIN_TOKEN_LENGTH} ASCII characters with no spaces: {_TOKEN_ADVICE}"
            )
        if not self._local:
            self._names |= {address.lower(), socket.gethostname().lower()}
        self._token = token

    @property
    def has_token(self) -> bool:
        return self._token is not None

    def cookie(self, host: str) -> tuple[str, str]:
        """The name and value of the session cookie, for a Host header.

        Browsers send a cookie to every port of a host. So it does not hold the token itself, and a server on
        another port neither replaces it nor accepts it.
        """
        name, value = (
            hmac.new(
                (self._token or "").encode(), f"{use} {host.lower()}".encode(), hashlib.sha256
            ).hexdigest()
            for use in ("name", "session")
        )
        return f"profidb_{name[:12]}", value

    def knows_host(self, header: str) -> bool:
        """Whether a Host header names this server, and not a foreign site that resolves to it."""
        host = _host_of(header)
        if host is None:
            return False
        # Nobody can point an address elsewhere, as they can a name; behind NAT ours is not known.
        return _is_loopback(host) or host in self._names or (not self._local and _address(host) is not None)

    def admits(self, authorization: str, host: str, cookies: Mapping[str, str]) -> bool:
        """Whether an Authorization header or a session cookie shows knowledge of the token."""
        if self._token is None:
            return True
        scheme, _, credentials = authorization.partition(" ")
        bearer = scheme.lower() == "bearer" and _equal(credentials, self._token)
        name, session = self.cookie(host)
        return bearer or _equal(cookies.get(name, ""), session)


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _host_of(header: str) -> str | None:
    found = _HOST_HEADER.fullmatch(header.lower())
    return (found["address"] or found["name"]) if found else None


def _checked_name(name: str) -> str:
    host = _host_of(name)
    if host is None:
        raise InvalidArgumentError(f"{name!r} is not a host name, such as marks.example.org")
    return host


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"
