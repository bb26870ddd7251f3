"""`forwarder test`."""

import subprocess
import sys

import pytest

from tests.support.authoring import run, write

FAILING = """
    id: slow-hook
    title: Slow hook
    match:
      event: cursor.hook.execution_complete
      cursor.hook.duration_ms: {gt: 1000}
    except: {hook: backup}
    threshold: {at_least: 2, within: 10m}
    tests:
      - name: two slow runs
        events:
          - {event: cursor.hook.execution_complete, hook: backup, cursor.hook.duration_ms: 5000}
          - {event: cursor.hook.execution_complete, hook: lint, cursor.hook.duration_ms: 20}
          - {event: cursor.hook.execution_complete, hook: lint}
        alerts: 1
"""


def one_test(folder, keys, events, expected):
    text = f"id: r\ntitle: T\n{keys}\ntests:\n  - name: it\n    events:\n      - {events}\n    {expected}\n"
    return run(folder, "test", write(folder, "r.yaml", text).name)


def test_a_failure_shows_each_condition_and_the_value_that_it_saw(tmp_path):
    write(tmp_path, "slow.yaml", FAILING)
    code, out, _ = run(tmp_path, "test", "slow.yaml")
    assert code == 1
    for line in [
        "FAILED slow-hook: two slow runs (slow.yaml:9)",
        "expected 1 alert, got 0",
        "0 events matched, making 0 hits. A match is a hit if it has 2 matches of its group within 10m.",
        "except: holds",
        'yes  hook: backup  (it is "backup")',
        'no   cursor.hook.duration_ms: {"gt":1000}  (it is 20)',
        'no   cursor.hook.duration_ms: {"gt":1000}  (it is missing)',
        "1 rule: 0 tests passed, 1 failed.",
    ]:
        assert line in map(str.strip, out.splitlines())


def test_json_is_one_object_for_each_test(tmp_path):
    write(tmp_path, "rules/slow.yml", FAILING)
    write(tmp_path, "rules/bare.yaml", "{id: bare, title: T, match: {a: 1}}")
    ran = run(tmp_path, "test", "rules", "--format", "json")
    assert [(one["rule"], one["test"], one["passed"]) for one in ran.objects] == [("slow-hook", "two slow runs", False)]
    assert (ran.code, ran.err) == (1, "rules/bare.yaml:1: bare has no tests.\n")


@pytest.mark.parametrize(("text", "code"), [(FAILING.replace("alerts: 1", "alerts: 0"), 0), (FAILING, 1), ("id: [", 2)])
def test_the_process_exits_with_the_outcome(tmp_path, text, code):
    command = [sys.executable, "-m", "forwarder", "test", write(tmp_path, "r.yaml", text)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (code, False)


ERRORS = "match: {event: cursor.api.error}"
MANY = ERRORS + "\ngroup_by: user\nmessage: For ${user}"


@pytest.mark.parametrize(
    ("keys", "events", "expected"),
    [
        (ERRORS, "{event: cursor.api.error, repeat: 3, every: 59m}", "alerts: 1\n    count: 3"),
        (ERRORS, "{event: cursor.api.error, repeat: '2', every: 61m}", "alerts: 2"),
        (ERRORS, "{event: cursor.api.error, repeat: 3, id: same}", "alerts: 1\n    count: 1"),
        (ERRORS + "\nenabled: false", "{event: cursor.api.error}", "alerts: 1"),
        (MANY, "{event: cursor.api.error, repeat: 12, user: 'u${n}'}", "alerts: 12\n    group: {user: u1}"),
        (MANY, "{event: cursor.api.error, repeat: 2, resource: {cursor.user.id: '${n}'}}", "alerts: 2"),
        (MANY, "{event: cursor.api.error, user: Ana@Example.com}", "alerts: 1\n    message: For ana@example.com"),
        ("match: {command: ls -l}", "{event: codex.tool_result, tool: shell, command: ls -l}", "alerts: 1"),
        ("match: {cost_usd: {gt: 2}}", "{event: cursor.cost.usage, value: 2.5}", "alerts: 1"),
        ("match: {severity: ERROR, sender: 7}", "{event: app.x, severity: error, sender: 7}", "alerts: 1"),
        ("match: {agent: mine, $.body.a: 1}", """{event: app.x, agent: mine, body: '{"a": 1}'}""", "alerts: 1"),
        ("match: {event: forwarder.auth_failed, count: 3}", "{event: forwarder.auth_failed, count: 3}", "alerts: 1"),
        (ERRORS + "\nunless: {match: {a: 1}, within: 1d}", "{event: cursor.api.error}", "alerts: 1"),
        ("silent_for: 1h", "{event: cursor.api.error}", "until: 59m\n    alerts: 0"),
        ("silent_for: 1h", "{event: cursor.api.error}", "until: 1h\n    alerts: 1"),
    ],
)
def test_what_a_test_can_say(tmp_path, keys, events, expected):
    assert one_test(tmp_path, keys, events, expected)[:2] == (0, "1 rule: 1 test passed, 0 failed.\n")


@pytest.mark.parametrize(
    ("expected", "fault"),
    [
        ("count: 2", "expected the count 2, got 1"),
        ("group: {user: bo}", 'expected the group {"user":"bo"}, got {"user":"ana"}'),
        ("message: For bo", 'expected the message "For bo", got "For ana"'),
    ],
)
def test_the_first_alert_is_compared(tmp_path, expected, fault):
    code, out, _ = one_test(tmp_path, MANY, "{event: cursor.api.error, user: ana}", f"alerts: 1\n    {expected}")
    assert code == 1
    assert fault in out


def test_a_rule_that_raises_fails_its_test(tmp_path):
    events = "{event: app.x, items: [{size: 1}, {size: big}]}"
    code, out, _ = one_test(tmp_path, "match: {'$.attributes.items[/size]': 1}", events, "alerts: 0")
    assert code == 1
    assert "the rule failed on 1 event" in out and "TypeError" in out


@pytest.mark.parametrize(
    ("event", "remedy"),
    [
        ("{tool: shell}", "give this event its name"),
        ("{event: app.x, at: 5}", "with a unit"),
        ("{event: app.x, repeat: many}", "from 1 to 10000"),
        ("{event: app.x, value: much}", "must be a number"),
        ("{event: app.x, severity: high}", "INFO, WARN or ERROR"),
        ("{event: app.x, resource: box}", "must be a mapping"),
        ("{event: app.x, repeat: 10000, every: 3000d}", "within ten years"),
        ("{event: cursor.grok_bot.tool_decision, denied_by: person}", "Give the attributes"),
        ("{event: gemini_cli.tool_call, command: ls}", "has `command` only with `function_name: run_shell_command`"),
    ],
)
def test_a_badly_written_event_is_a_mistake_and_not_a_failure(tmp_path, event, remedy):
    code, _, err = one_test(tmp_path, ERRORS, event, "alerts: 0")
    assert code == 2
    assert err.startswith("r.yaml:7: ") and remedy in err


def test_a_folder_without_rules_is_no_success(tmp_path):
    code, _, err = run(tmp_path, "test", ".")
    assert code == 2
    assert "no rules there" in err
