import pytest

from forwarder.admin.credential import Credential
from forwarder.units import HOUR, MINUTE
from forwarder.yamlfile import UsageError
from tests.support.console import Browser, command, failed_hook

PAGES = ["/", "/rules", "/silences", "/alerts/abc", "/metrics"]
HOUR_LONG = {"for": "1 hour"}


@pytest.fixture(scope="module")
def alert(service, admin):
    service.send(failed_hook("guarded"), command("guarded", 1, "ls private-folder"))
    return admin.alert_about("Hook guarded")


@pytest.fixture
def token(service):
    return (service.folder / "forwarder-data/admin-token").read_text().strip()


def test_loopback_alone_shows_an_alert_but_no_evidence(alert, admin, stranger):
    page = stranger.get(alert)
    assert page.status == 200 and "What to do" in page.text
    assert "private-folder" not in page.html and "form_key" not in page.html
    assert "private-folder" in admin.get(alert).text


def test_loopback_alone_changes_nothing(alert, admin, stranger):
    form = HOUR_LONG | {"form_key": admin.get(alert).form_key}
    assert [stranger.post(path, form).status for path in (f"{alert}/silence", "/silences/1/remove")] == [401, 401]
    assert "guarded" not in admin.get("/silences").text


def test_a_form_must_be_one_that_this_session_was_given(service, alert, admin, token):
    ours, anothers = (who.get(alert).form_key for who in (admin, Browser(service, Authorization=f"Bearer {token}")))
    for key, headers in [("", {}), ("é", {}), (anothers, {}), (ours, {"Sec-Fetch-Site": "same-site"})]:
        assert admin.post(f"{alert}/silence", HOUR_LONG | {"form_key": key}, **headers).status == 403
    assert "guarded" not in admin.get("/silences").text


def test_an_unknown_host_name_is_refused_unless_the_token_comes_with_it(admin, stranger, token):
    assert {admin.get(path, Host="other.example").status for path in [*PAGES, "/sign-in"]} == {421}
    assert stranger.get("/", Host="localhost:4319").status == 200
    assert stranger.get("/metrics", Host="forwarder:4319", Authorization=f"Bearer {token}").status == 200


def test_a_request_through_a_proxy_needs_the_credential(stranger):
    assert {stranger.get(path, **{"X-Forwarded-For": "192.0.2.1"}).status for path in PAGES} == {401}


def test_the_token_signs_in_and_leads_only_to_our_pages(stranger, token):
    assert stranger.post("/sign-in", {"token": token[:-1]}).status == 401
    for then, location in [("alerts/abc", "./alerts/abc"), ("//other.example", "./")]:
        answer = stranger.post("/sign-in", {"token": token, "then": then})
        assert answer.headers["Location"] == location
    assert "HttpOnly" in answer.headers["Set-Cookie"] and token not in answer.headers["Set-Cookie"]


def test_a_command_prints_the_token_for_a_scraper(service, token):
    assert service.json("console", "--token") == [{"token": token}]


def test_no_credential_is_logged(service, admin, token):
    assert token not in service.log and "pass=" not in service.log
    assert admin.headers["Cookie"].partition("=")[2] not in service.log


def test_every_answer_forbids_scripts_frames_and_other_sites(admin):
    for path in [*PAGES, "/console.css", "/nothing"]:
        policy = admin.get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_a_new_token_signs_everyone_out_at_the_reload(inside, stored):
    get = inside(admin_token="first")
    cookie = get(Credential("first").link("", stored.now + MINUTE)).headers["set-cookie"].partition(";")[0]
    assert "Sign out" in get("/", cookie=cookie).text
    inside(admin_token="second")
    assert "Sign out" not in get("/", cookie=cookie).text


def test_off_loopback_every_page_needs_the_credential_and_a_senders_token_is_not_it(inside):
    get = inside(admin="0.0.0.0:4319", admin_token="for-admins", tokens=["for-senders"])
    assert {get(path).status for path in PAGES} == {401}
    assert {get(path, authorization="Bearer for-senders").status for path in PAGES} == {401}
    assert [get(path, authorization="Bearer for-admins").status for path in PAGES] == [200, 200, 200, 404, 200]


def test_a_public_address_closes_the_pages_and_leaves_a_local_scraper_alone(inside):
    get = inside(admin_url="https://forwarder.example.com/console")
    assert (get("/").status, get("/metrics").status) == (401, 200)
    assert get("/metrics", host="forwarder.example.com").status == 401


def test_links_and_sessions_run_out_and_neither_passes_for_the_other(inside, stored):
    get, credential = inside(admin="0.0.0.0:4319", admin_token="for-admins"), Credential("for-admins")
    link = credential.link("", stored.now + MINUTE)
    name, _, session = get(link).headers["set-cookie"].partition(";")[0].partition("=")
    assert get("/", cookie=f"{name}={session}").status == 200
    assert get("/", cookie=f"{name}={link.partition('=')[2]}").status == 401
    assert get(f"/sign-in?pass={session}").status == 401
    stored.now += MINUTE
    assert get(link).status == 401
    stored.now += 12 * HOUR
    assert get("/", cookie=f"{name}={session}").status == 401


def test_senders_may_not_be_given_the_generated_token(inside, stored):
    with pytest.raises(UsageError, match="senders could silence"):
        inside(tokens=[stored.store.secret("admin-token")])
