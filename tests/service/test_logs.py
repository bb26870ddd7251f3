import json
import logging
import re

import pytest

from forwarder.service import logs
from tests.support.desk import PAGERDUTY, SLACK
from tests.support.process import cursor_event, eventually, hook_failure


def test_at_debug_each_line_is_json_and_has_no_url_token_or_content(serve, hook, hec):
    hook.fault = hec.fault = (500, b"secret")
    service = serve(
        fake_services=hook.url,
        log_format="json",
        log_level="debug",
        notify={"slack": {"url": SLACK, "stalled_after": 0}, "pager": {"url": PAGERDUTY}, "team": hook.route()},
        forward={"splunk": hec.target()},
    )
    service.send(hook_failure(), cursor_event("novel", body="private words"))
    eventually(lambda: "channel_failing" in service.log)
    hook.fault = None
    eventually(lambda: service.log.count("takes messages again") == 3)
    assert service.stop() == 0

    lines = [json.loads(line) for line in service.log.splitlines()]
    assert {line["level"] for line in lines} == {"debug", "info", "warning"}
    assert any((line.get("event"), line.get("channel")) == ("forwarder.channel_failing", "slack") for line in lines)
    assert not re.search("secret|private", service.log)


@pytest.mark.parametrize("as_json", [False, True])
def test_a_record_cannot_forge_another_and_an_exception_is_not_quoted(as_json):
    record = logging.makeLogRecord({"levelname": "ERROR", "msg": "a\x1b[2J\ud800\nb", "created": 0})
    record.exc_info = (ValueError, ValueError("secret"), None)
    first, *rest = logs.Formatter(as_json).format(record).split("\n")
    assert "1970-01-01T00:00:00.000Z" in first and first.isprintable()
    assert rest == ([] if as_json else ["    b: ValueError"])
    assert "secret" not in first
