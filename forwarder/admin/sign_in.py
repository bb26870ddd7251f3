"""Signing in and out."""

import re

from starlette.responses import Response

from forwarder.admin.credential import same
from forwarder.admin.visit import Problem, Visit
from forwarder.units import HOUR, SECOND

SESSION_LASTS = 12 * HOUR
_OUR_PAGE = re.compile(r"rules|silences|alerts/[0-9a-f]+")


def by_link(visit: Visit) -> Response:
    if "pass" not in visit.query:
        return visit.render("sign-in.html", then=visit.query.get("then", ""))
    if not visit.credential.honours("link", visit.query["pass"], visit.now):
        raise Problem(401, "This link has run out, or is for another Forwarder.")
    return _enter(visit, "")


def by_token(visit: Visit) -> Response:
    if not same(visit.form.get("token", "").strip(), visit.credential.token):
        raise Problem(401, "That is not the admin token.")
    return _enter(visit, visit.form.get("then", ""))


def leave(visit: Visit) -> Response:
    response = visit.redirect("sign-in")
    response.delete_cookie(visit.cookie_name)
    return response


def _enter(visit: Visit, then: str) -> Response:
    response = visit.redirect(then if _OUR_PAGE.fullmatch(then) else "")
    public_url = visit.settings.config.admin_url or ""
    response.set_cookie(
        visit.cookie_name,
        visit.credential.issue("session", visit.now + SESSION_LASTS),
        max_age=SESSION_LASTS // SECOND,
        secure=visit.request.scope["scheme"] == "https" or public_url.startswith("https:"),
        httponly=True,
        samesite="lax",  # With `strict`, the link in a notification would arrive signed out.
    )
    return response
