import os
import re
import subprocess
from types import SimpleNamespace

from tests.support.console import Browser
from tests.support.process import COMMAND


def test_the_demo_fills_every_page_stops_by_itself_and_touches_nothing(tmp_path, hec):
    home, scratch = tmp_path / "home", tmp_path / "scratch"
    for folder in (home, scratch):
        folder.mkdir()
    (home / "forwarder.yaml").write_text(f"rules: []\nforward: {{real: {hec.target()}}}")
    options = {"cwd": home, "env": os.environ | {"TMPDIR": str(scratch)}, "text": True}
    with subprocess.Popen([*COMMAND, "demo", "--for", "1s"], stdout=subprocess.PIPE, **options) as demo:
        printed = ""
        while not (link := re.search(r"(http://\S+)/sign-in\S+", printed)):
            printed += (line := demo.stdout.readline())
            assert line, printed
        browser = Browser(SimpleNamespace(admin_url=link[1]))
        browser.headers["Cookie"] = browser.get(link[0]).headers["Set-Cookie"].partition(";")[0]
        alert = browser.alert_about("toolchain.sh")
        overview, incident, rules, silences = map(browser.get, ["/", alert, "/rules", "/silences"])
        assert demo.wait(30) == 0

    assert "[HIGH] A download was piped to a shell" in printed and link[1] + alert in printed
    assert overview.html.count("<rect") > 40 and "sample-siem ok" in overview.text
    assert re.search("Wall time .* failed discarded .* this alert", incident.part("timeline").text)
    assert "1 hit" in rules.text and "Remove" in silences.text
    assert not hec.requests and not list(scratch.iterdir()) and [f.name for f in home.iterdir()] == ["forwarder.yaml"]
