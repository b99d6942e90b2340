"""Deciding which requests may load the live page or open its socket."""

import ipaddress
import secrets
import socket
from http import HTTPStatus
from urllib.parse import parse_qs, quote, urlsplit

Refusal = tuple[HTTPStatus, str]
_EVERY_INTERFACE = ("", "0.0.0.0", "::")
_SHORTEST_SECRET, _LONGEST_TOKEN = 16, 256


class AccessPolicy:
    """Admits a request that has the token, one of our host names, and no foreign Origin."""

    def __init__(self, host: str, public_url: str | None, token: str | None = None) -> None:
        self.outlives_run = token is not None  # whether the address may serve a later run too
        if token is not None:
            _check_token(token, is_exposed=public_url is not None or not _is_loopback(host))
        self._token = token or secrets.token_urlsafe(24)
        self._name = socket.gethostname() if host in _EVERY_INTERFACE else host
        self._names = {"localhost", self._name.lower()}
        self._paths = {"/"}
        self._public = self._public_origin = ""
        if public_url is not None:
            self._allow(public_url)

    def url(self, port: int) -> str:
        name = f"[{self._name}]" if ":" in self._name else self._name
        return f"{self._public or f'http://{name}:{port}/'}?token={quote(self._token, safe='')}"

    def refusal(self, target: str, hosts: list[str], origins: list[str]) -> Refusal | None:
        """Judge a request by its target and the values of its Host and Origin headers."""
        cure = "Behind a proxy or another name, pass sm.Browser(public_url=...)."
        if len(hosts) != 1 or not self._is_ours(hosts[0]):
            return HTTPStatus.FORBIDDEN, f"This server does not answer to that host name. {cure}"
        own = (f"http://{hosts[0].lower()}", f"https://{hosts[0].lower()}", self._public_origin)
        if not all(origin and origin.lower() in own for origin in origins):
            return HTTPStatus.FORBIDDEN, f"Pages from other origins may not connect. {cure}"
        path, _, query = target.partition("?")
        if path not in self._paths:
            return HTTPStatus.NOT_FOUND, "There is nothing at this path."
        token = parse_qs(query).get("token", [""])[0]
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return HTTPStatus.FORBIDDEN, (
                "The token is missing or wrong. Open the whole address that the program gave; "
                "it is new each time the program starts, unless that passes sm.Browser(token=...)."
            )
        return None

    def _allow(self, public_url: str) -> None:
        if not isinstance(public_url, str):
            raise TypeError(f"public_url is {public_url!r:.60}, expected a string.")
        parts = urlsplit(public_url)
        extras = parts.query or parts.fragment or parts.username
        if parts.scheme not in ("http", "https") or not parts.hostname or extras:
            raise ValueError(
                f"public_url is {public_url!r}, expected the address at which viewers reach the "
                'proxy, such as "https://example.org/view/".'
            )
        # Browsers leave the scheme's own port out of an origin.
        site = parts.netloc.lower().removesuffix(":80" if parts.scheme == "http" else ":443")
        path = parts.path.rstrip("/") + "/"
        self._public_origin = f"{parts.scheme}://{site}"
        self._public = self._public_origin + path
        self._names.add(parts.hostname)
        self._paths.add(path)

    def _is_ours(self, host: str) -> bool:
        """Accepts any port, as tunnels change it, and any IP address, as DNS cannot rebind one."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _check_token(token: str, *, is_exposed: bool) -> None:
    """The errors leave the token out, since they may end up in a log."""
    cure = 'Make one with python -c "import secrets; print(secrets.token_urlsafe())".'
    if not isinstance(token, str):
        raise TypeError(f"token is of type {type(token).__name__}, expected a string. {cure}")
    if not (token.isprintable() and 0 < len(token) <= _LONGEST_TOKEN):
        raise ValueError(f"token must be 1 to {_LONGEST_TOKEN} printable characters. {cure}")
    if is_exposed and len(token) < _SHORTEST_SECRET:
        raise ValueError(
            f"token has {len(token)} characters, and a server that other machines can reach needs "
            f"at least {_SHORTEST_SECRET}. {cure}"
        )
