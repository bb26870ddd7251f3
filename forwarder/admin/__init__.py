"""The admin port: the console, and /metrics.

request -> worker thread -> host check -> sign-in check -> CSRF check -> page -> template
"""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from forwarder.admin import metrics, pages, sign_in
from forwarder.admin.access import Gate, Need
from forwarder.admin.visit import Problem, Visit
from forwarder.admin.worker import Busy, Worker
from forwarder.settings import Settings
from forwarder.store import Store, StoreError
from forwarder.units import KIB, Clock

Page = Callable[[Visit], Response]

MAX_FORM_BYTES = 16 * KIB
STATIC = Path(__file__).with_name("static")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def app(store: Store, settings: Callable[[], Settings], fault: Callable[[], str | None], clock: Clock) -> ASGIApp:
    """`settings` gives the current ones, and `fault` why events cannot be kept just now, if they cannot."""
    gate, worker = Gate(store, settings().config), Worker()

    def answer(page: Page, need: Need, request: Request, form: dict[str, str]) -> Response:
        visit = Visit(request, form, store, settings(), fault(), clock())
        try:
            gate.admit(visit, need)
            return page(visit)
        except Problem as problem:
            return visit.explain(problem)
        except StoreError:
            return visit.explain(Problem(503, "The store cannot be used just now. The service's log says why."))

    def route(method: str, path: str, need: Need, page: Page) -> Route:
        async def endpoint(request: Request) -> Response:
            response: Response
            try:
                response = await worker.run(answer, page, need, request, await _form(request))
            except Busy:
                response = PlainTextResponse("The console is busy. Try again.\n", 503, {"Retry-After": "1"})
            except Problem as problem:
                response = PlainTextResponse(f"{problem}\n", problem.status)
            response.headers.update(HEADERS)
            return response

        return Route(path, endpoint, methods=[method])

    routes = [
        route("GET", "/", Need.LOCAL, pages.overview),
        route("GET", "/alerts/{id}", Need.LOCAL, pages.alert),
        route("GET", "/rules", Need.LOCAL, pages.rules),
        route("GET", "/silences", Need.LOCAL, pages.silences_in_force),
        route("POST", "/alerts/{id}/silence", Need.ADMIN, pages.add_silence),
        route("POST", "/silences/{id}/remove", Need.ADMIN, pages.remove_silence),
        route("GET", "/metrics", Need.SCRAPER, metrics.page),
        route("GET", "/sign-in", Need.NOTHING, sign_in.by_link),
        route("POST", "/sign-in", Need.NOTHING, sign_in.by_token),
        route("POST", "/sign-out", Need.ADMIN, sign_in.leave),
        route("GET", "/console.css", Need.NOTHING, _file("console.css", "text/css")),
        route("GET", "/icon.svg", Need.NOTHING, _file("icon.svg", "image/svg+xml")),
        route("GET", "/{anything:path}", Need.NOTHING, pages.missing),
    ]
    return Router(routes, redirect_slashes=False)


def _file(name: str, media_type: str) -> Page:
    content = (STATIC / name).read_bytes()
    return lambda _: Response(content, media_type=media_type)


async def _form(request: Request) -> dict[str, str]:
    body = b""
    try:
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_FORM_BYTES:
                raise Problem(413, "The form is too large.")
    except ClientDisconnect:
        raise Problem(400, "The form was cut short.") from None
    return dict(parse_qsl(body.decode(errors="replace")))
