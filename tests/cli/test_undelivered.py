from tests.support.process import cursor_event, eventually, ids_of


def test_rejects_are_listed_retried_and_dropped(serve, hec, hook):
    service = serve(forward={"splunk": hec.target()}, notify={"team": hook.route()})
    events = [cursor_event("novel", body="private words") for _ in range(3)]
    mended, hopeless, good = ids_of(events)
    hec.refuses = lambda event: event["id"] in (mended, hopeless)
    service.send(*events)
    eventually(lambda: hook.about("forwarder-events-rejected"))

    listed = {reject["event"]["id"]: reject for reject in service.json("rejects")}
    assert listed.keys() == {mended, hopeless}
    assert listed[mended]["reason"] == "Splunk answered code 6: invalid data format."
    assert listed[mended]["event"]["body"] == "[content]"

    hec.refuses = lambda event: False
    assert service.run("rejects", "retry", listed[mended]["id"]).stdout == "To be sent again: 1 event.\n"
    eventually(lambda: hec.ids() == [good, mended])
    assert service.run("rejects", "drop").returncode == 2
    assert service.run("rejects", "drop", listed[hopeless]["id"]).stdout == "Dropped 1 event.\n"
    assert service.run("rejects", "list").stdout == "There are no rejects.\n"


def test_a_removed_destination_keeps_its_backlog_until_it_is_moved_or_dropped(serve, hec, bulk, hook):
    hec.fault = bulk.fault = (503, b"")
    forward = {"old": hec.target(), "gone": bulk.target()}
    service = serve(retention="1s", forward=forward, notify={"team": hook.route()})
    sent = service.send(cursor_event())
    service.reload(forward={})
    told = eventually(lambda: len(messages := hook.about("forwarder-destination-removed")) == 2 and messages)
    assert any("forwarder backlog move old NEW_NAME" in message for message in told)

    hec.fault = None
    service.reload(forward={"new": hec.target()})
    assert "Did you mean `old`?" in service.run("backlog", "move", "olt", "new").stderr
    assert service.run("backlog", "move", "old", "new").returncode == 0
    assert service.run("backlog", "drop", "gone").returncode == 0
    eventually(lambda: set(hec.ids()) == set(sent))
    assert [destination["name"] for destination in service.json("status")[0]["destinations"]] == ["new"]
