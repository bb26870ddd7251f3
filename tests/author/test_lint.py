"""`forwarder check` warns about rules that load but cannot match."""

import pytest

from tests.support.authoring import run, write

HOOK = "match:\n  event: cursor.hook.execution_complete\n"


def check(folder, keys, config="", *options):
    write(folder, "r.yaml", f"id: r\ntitle: T\n{keys}\n")
    write(folder, "forwarder.yaml", f"rules: r.yaml\n{config}\n")
    return run(folder, "check", *options)


def warnings(folder, keys, config=""):
    ran = check(folder, keys, config, "--format", "json")
    assert ran.code == 0
    return ran.objects[0]["warnings"]


@pytest.mark.parametrize(
    ("keys", "line", "text"),
    [
        ("match: {event: cursor.api.eror}", 3, "Did you mean `cursor.api.error`?"),
        ("match: {event: {startswith: cursr.}}", 3, "no known event has such a name"),
        ("match: {agent: Cursor}", 3, "Did you mean `cursor`?"),
        ("match: {denied_by: {not: human}}", 3, "`human` is not a known value"),
        ("match: {severity: error}", 3, "Did you mean `ERROR`?"),
        ("match: {cursor.grok_bot.shell.allowed: no}", 3, "The known ones are true, false."),
        ("match: {user: Ana@example.com}", 3, "Write `ana@example.com`."),
        ("match: {$.attributes.cursor.tool.name: x}", 3, "Write $.attributes['cursor.tool.name']."),
        ("match: {$.cursor.tool.name: x}", 3, "an event has no `cursor` at its top"),
        (HOOK + "  cursor.hook.outcom: failed", 5, "Did you mean `cursor.hook.outcome`?"),
        (HOOK + "  cursor.hook.outcome: [failed, timout]", 5, "Did you mean `timeout`?"),
        (HOOK + "  command: ls", 5, "Other events have it."),
        (HOOK + "except:\n  - hook: a\n  - hoook: b", 7, "Did you mean `hook`?"),
        (HOOK + "group_by: [usr]", 5, "Did you mean `user`?"),
        (HOOK + "message: ${total} runs", 5, "`total` is what a threshold reached"),
        (HOOK + "threshold:\n  at_least: 2\n  within: 1m\n  distinct: hooks", 8, "Did you mean `hook`?"),
        (HOOK + "after:\n  match: {event: cursor.api.error}\n  same: hook\n  within: 1m", 7, "`hook` is not known"),
    ],
)
def test_a_warning_has_a_line_and_a_suggestion(tmp_path, keys, line, text):
    (warning,) = warnings(tmp_path, keys)
    assert warning.startswith(f"r.yaml:{line}: ") and text in warning


@pytest.mark.parametrize(
    "keys",
    [
        HOOK + "  cursor.hook.outcome: {in: [FAILED], ignore_case: true}\n  $.attributes['a.b']: 1\n  user: U123",
        HOOK + "threshold: {at_least: 2, within: 1m}\nmessage: ${total} on ${service.name} for ${user} by ${sender}",
        "match: {event: {startswith: forwarder.}, reason: x}",
        "silent_for: 1h\ngroup_by: agent",
    ],
)
def test_a_sound_rule_has_none(tmp_path, keys):
    assert warnings(tmp_path, keys) == []


def test_the_fields_of_an_unknown_event_are_let_pass(tmp_path):
    code, out, _ = check(tmp_path, "match: {event: mine.thing, colour: red}\ngroup_by: size")
    assert (code, out.splitlines()[1:]) == (0, ["OK: 1 rule, 0 channels, 0 destinations. 1 warning."])


def test_lists_and_overrides_are_checked_where_they_are_used(tmp_path):
    config = "lists: {admins: [Bo@example.com]}\noverrides:\n  r:\n    except: {hok: a}"
    found = warnings(tmp_path, HOOK + "except:\n  user: {in: admins}", config)
    assert [warning.partition(": ")[0] for warning in found] == ["forwarder.yaml:5", "r.yaml:6"]


def test_rules_on_the_command_line_replace_the_configured_ones_and_their_overrides(tmp_path):
    write(tmp_path, "other.yaml", "{id: other, title: T, match: {tool: x}}")
    ran = check(tmp_path, "broken: [", "overrides: {r: {severity: low}}", "--rules", "other.yaml")
    assert ran[:2] == (0, "OK: 1 rule, 0 channels, 0 destinations.\n")


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ('match: {command: {regex: "\\bsudo"}}', "Use single quotes"),
        ('match: {command: "*rm -rf*"}', "`contains`"),
        ('match: {cost_usd: ">5"}', "`gt`"),
        ('match: {tool: shell}\nmessage: "By {{ user }}"', "Write ${user}"),
    ],
)
def test_the_habits_of_other_tools_are_noticed(tmp_path, written, advice):
    (tmp_path / "r.yaml").write_text(f"id: r\ntitle: R\n{written}\n")
    assert advice in run(tmp_path, "check", "--rules", "r.yaml").out


@pytest.mark.parametrize(
    ("section", "narrowing", "advice"),
    [
        ("notify", "match: {rule: hook-failur}", "Did you mean `hook-failure`?"),
        ("notify", "match: {severity: hgh}", "Did you mean `high`?"),
        ("notify", "except: {usr: a}", "Did you mean `user`?"),
        ("notify", "match: {user: a@example.com}", "do not group by `user`"),
        ("notify", "match: {rule: guardrail-stop, user: a@example.com}, except: {severity: low}", None),
        ("forward", "except: {event: forwarder.alerts}", "Did you mean `forwarder.alert`?"),
        ("forward", "match: {agent: claude-code}", "Did you mean `claude_code`?"),
        ("forward", "match: {event: forwarder.alert, severity: high, rule: tool-denied}", None),
    ],
)
def test_channels_and_destinations_are_checked_too(tmp_path, section, narrowing, advice):
    where = "url: 'json://127.0.0.1:9'" if section == "notify" else "type: otlp, url: 'http://127.0.0.1:9'"
    (tmp_path / "forwarder.yaml").write_text(f"{section}:\n  one: {{{where}, {narrowing}}}\n")
    warnings = run(tmp_path, "check").out.splitlines()[:-1]
    assert [line.startswith("warning: forwarder.yaml:2") and advice in line for line in warnings] == [True] * bool(
        advice
    )
