from tests.support.desk import PAGERDUTY, SLACK
from tests.support.fakes import free_port


def test_each_channel_and_destination_gets_a_test_whatever_its_route(desk, hook, mail, hec, bulk, command):
    slack = {"url": SLACK, "min_severity": "critical"}
    desk.load(
        notify={"slack": slack, "mail": mail.route("soc@example.com")},
        forward={"splunk": hec.target(match={"agent": "codex"}), "elastic": bulk.target(content=False)},
    )
    assert command("check").code == 0
    assert hook.requests == hec.requests == []

    done = command("check", "--live")
    assert (done.code, done.out.count("took the test")) == (0, 4)
    assert hook.payloads[0]["attachments"][0]["title"] == mail.inboxes["soc@example.com"][0]["Subject"]
    assert len(hec.named("forwarder.test")) == len(bulk.named("forwarder.test")) == 1


def test_each_failure_names_its_remedy_and_no_secret(desk, hook, mail, hec, bulk, command):
    hook.fault, mail.unknown = (404, b"no_service"), {"gone@example.com"}
    desk.load(
        notify={"slack": {"url": SLACK}, "mail": mail.route("soc@example.com", "gone@example.com")},
        forward={
            "token": hec.target(token="wrong-secret"),
            "index": hec.target(index="absent"),
            "key": bulk.target(api_key="wrong-secret"),
            "port": hec.target(url=f"http://127.0.0.1:{free_port()}"),
        },
    )
    remedies = {
        "slack": "Check the address and the token in its URL",
        "mail/gone@example.com": "the recipient's address",
        "token": "`token`",
        "index": "`index`",
        "key": "credentials",
        "port": "`url`",
    }
    done = command("check", "--live", "--format", "json")
    faults = {result["name"]: result["fault"] for result in done.objects[1:] if not result["ok"]}
    assert (done.code, faults.keys()) == (1, remedies.keys())
    assert all(remedies[name] in fault for name, fault in faults.items()), faults

    done = command("check", "--live")
    assert done.row("slack").startswith("FAILED channel slack: The service answered 404.")
    assert "secret" not in done.out + done.err


def test_the_incident_that_a_test_opens_is_resolved_at_once(desk, hook, command):
    desk.load(notify={"pager": {"url": PAGERDUTY}})
    assert command("check", "--live").code == 0
    trigger, resolve = hook.payloads
    assert (resolve["event_action"], resolve["dedup_key"]) == ("resolve", trigger["dedup_key"])


def test_with_nowhere_to_send_it_says_so(desk, command):
    desk.load()
    assert "There is nothing to send a test to" in command("check", "--live").out
