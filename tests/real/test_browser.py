"""The console in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from forwarder.demo import incident
from forwarder.demo.traffic import Traffic
from forwarder.otlp.encode import encode
from forwarder.units import system_clock
from tests.support.console import Browser, command, failed_hook

pytestmark = pytest.mark.real

TITLE = "A download was piped to a shell"


@pytest.fixture
def service(serve, place):
    running = serve(store=str(place))
    assert running.post(encode(incident.events(Traffic(1), system_clock()))).status == 200
    Browser(running).alert_about("toolchain.sh")
    return running


@pytest.fixture
def page(service):
    """It must run no script, break no policy and ask no other host for anything."""
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=service.admin_url)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: request.url.startswith(service.admin_url) or faults.append(request.url))
        yield page
    assert not faults


def test_from_the_alert_list_to_the_evidence_to_a_silence(service, page):
    page.goto("/")
    page.get_by_role("link", name=TITLE).click()
    expect(page.locator("#timeline")).to_have_count(0)
    page.locator("#evidence").get_by_role("link", name="Sign in").click()
    page.get_by_label("Admin token").fill(service.run("console", "--token").stdout)
    page.get_by_role("button", name="Sign in").click()

    expect(page.locator("#timeline")).to_contain_text("Wall time")
    hit = page.locator("#timeline .record.hit")
    hit.get_by_text("this alert").click()
    expect(hit.get_by_text("cursor.grok_bot.shell.exit_code: 0")).to_be_visible()

    page.get_by_role("textbox", name="Reason").fill("A known installer")
    page.get_by_role("button", name="Silence").click()
    expect(page.locator(".banner")).to_contain_text("A known installer")
    assert [silence["rule"] for silence in service.json("silence", "list")] == ["download-piped-to-shell"]

    page.get_by_role("link", name="All silences").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No silence is in force")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert not page.context.cookies()


def test_every_page_fits_a_phone_and_follows_its_colours_whatever_the_events_say(service, page):
    name = "<script>alert(1)</script>" + "w" * 200
    service.send(failed_hook(name), command(name, 1, name))
    alerts = [Browser(service).alert_about(text) for text in ("toolchain.sh", "<script>")]
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(service.run("console", "--admin", service.admin_url.removeprefix("http://")).stdout)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()

    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for path in ["/", "/?span=7d", "/rules", "/silences", "/sign-in", *alerts]:
            page.goto(path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
