"""Who may ask, and what a browser may do with the answer."""

import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as AnyResponse

_POLICY = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self' data:"
_HEADERS = {
    "Content-Security-Policy": f"{_POLICY}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_COOKIE_DAYS = 90


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := _address(host)) else host.lower() == "localhost"


def _is_ours(named: str, listening: str) -> bool:
    """Another site can point a name of its own at this computer, but not an address."""
    if is_loopback(named) or named == listening.lower():
        return True
    own_name = socket.gethostname().lower()
    return not is_loopback(listening) and (bool(_address(named)) or named in (own_name, f"{own_name}.local"))


def _check_origin() -> None:
    """Browsers say where a form was sent from. A program that says nothing is not acting for a site."""
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site", "none")
    if site not in ("same-origin", "none") or (origin and origin.partition("://")[2].lower() != request.host.lower()):
        abort(403, "This form was sent from another site, so nothing was changed.")


def _sign_in(token: str, cookie: str) -> AnyResponse | None:
    def is_right(given: str) -> bool:
        return secrets.compare_digest(given.encode(errors="replace"), token.encode())

    if request.method == "GET" and is_right(request.args.get("token", "")):
        response = redirect("/")
        response.set_cookie(cookie, token, max_age=_COOKIE_DAYS * 86400, httponly=True, samesite="Lax")
        return response
    if not (is_right(request.cookies.get(cookie, "")) or is_right(request.headers.get("Authorization", "").removeprefix("Bearer "))):
        abort(401, "This page needs its token. Open the whole address that 'planner serve' printed.")
    return None


def guard(app: Flask, listening: str, token: str, cookie: str) -> None:
    @app.before_request
    def admit() -> AnyResponse | None:
        try:
            named = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
        except ValueError:
            named = ""
        if not _is_ours(named, listening):
            abort(400, "This page does not go by that name. Open the address that 'planner serve' printed.")
        if request.method not in ("GET", "HEAD"):
            _check_origin()
        return None if is_loopback(listening) or request.endpoint in ("static", "report_styles") else _sign_in(token, cookie)

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.endpoint != "static":
            response.headers["Cache-Control"] = "no-store"
        return response
