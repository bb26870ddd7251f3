"""One request to the console, and the ways to answer it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

from forwarder import report
from forwarder.admin.credential import Credential
from forwarder.admin.rendering import TEMPLATES
from forwarder.settings import Settings
from forwarder.store import Db, Store


class Problem(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Visit:
    request: Request
    form: dict[str, str] = field(repr=False)
    store: Store
    settings: Settings
    fault: str | None
    now: int
    # The gate fills these in.
    credential: Credential = field(init=False)
    is_admin: bool = False
    form_key: str = ""

    @property
    def query(self) -> Mapping[str, str]:
        return self.request.query_params

    @property
    def path(self) -> str:
        return str(self.request.scope["path"]).removeprefix("/")

    @property
    def root(self) -> str:
        """All links are relative, so that a proxy can serve the console under a path."""
        return "../" * self.path.count("/") or "./"

    @property
    def cookie_name(self) -> str:
        """Browsers share cookies between ports, and there may be several Forwarders on one host."""
        return f"forwarder-{self.credential.sign('cookie')[:8]}"

    def number(self, key: str, default: int = 0) -> int:
        """From the path or the query."""
        text = self.request.path_params.get(key) or self.query.get(key) or str(default)
        if not (text.isdecimal() and len(text) < 16):
            raise Problem(400, f"`{key}` must be a number.")
        return int(text)

    def changed(self, **changes: object) -> str:
        """A link to this page with another query. What is None or empty is left out."""
        return "?" + urlencode({key: value for key, value in {**self.query, **changes}.items() if value})

    def status(self, db: Db) -> report.Status:
        config = self.settings.config
        return report.status(db, self.store, config.max_size, config.forward, config.notify, self.now)

    def render(self, template: str, status: int = 200, /, **values: object) -> Response:
        page = TEMPLATES.get_template(template).render(visit=self, root=self.root, now=self.now, **values)
        return HTMLResponse(page, status)

    def redirect(self, page: str) -> Response:
        return RedirectResponse(self.root + page, 303)

    def explain(self, problem: Problem) -> Response:
        if problem.status == 421 or self.path == "metrics":
            response: Response = PlainTextResponse(f"{problem}\n", problem.status)
        else:
            template = "sign-in.html" if problem.status == 401 else "problem.html"
            response = self.render(template, problem.status, problem=problem, then=self.form.get("then", self.path))
        if problem.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response
