"""Rule files, and how the configuration tunes them."""

import re

import pytest

from forwarder.settings import load_settings, read_config
from forwarder.units import DAY, HOUR, MINUTE
from forwarder.yamlfile import UsageError
from tests.support.authoring import write

RULE = "id: r\ntitle: A rule\nmatch: {tool: shell}\n"


def load(folder, rule, config=""):
    write(folder, "rules/r.yml", rule)
    return load_settings(read_config(write(folder, "f.yaml", "rules: rules\n" + config))).rules


def test_three_keys_are_enough(tmp_path):
    (rule,) = load(tmp_path, RULE)
    assert (rule.severity, rule.group_by, rule.terms.dedupe) == ("medium", [], HOUR)


def test_periods_default_to_the_windows(tmp_path):
    (rule,) = load(tmp_path, RULE + "threshold: {at_least: 2, within: 1d}\nunless: {match: {a: 1}, within: 2m}")
    assert (rule.terms.dedupe, rule.terms.wait) == (DAY, 2 * MINUTE)


def test_a_rule_is_read_as_people_type_it(tmp_path):
    text = RULE + "severity: HIGH\ndedupe: 1 hour\ngroup_by: user\nrunbook:\n---\n" + RULE.replace("id: r", "id: 2")
    first, second = load(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (first.severity, first.dedupe, first.group_by, second.id) == ("high", HOUR, ["user"], "2")


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("id: r\ntitle: T", 1, "`match` is missing"),
        ("id: r\nmatch: {a: 1}", 1, "`title` is missing"),
        ("id: my rule\ntitle: T\nmatch: {a: 1}", 1, "as in hook-failure"),
        ("id: r\ntitle: For ${user}\nmatch: {a: 1}", 2, "Put fields in `message`"),
        ("id: r\ntitle: T\nmatch:\n  - a: 1\n  - b:\n      not:\n        regex: '('", 7, "not an RE2 pattern"),
        (RULE + "groupby: user", 4, "Did you mean `group_by`"),
        (RULE + "severity: urgent", 4, "'high' or 'critical'"),
        (RULE + "dedupe: 0s", 4, "longer than 0"),
        (RULE + "group_by: ['$.a[']", 4, "not a JSONPath"),
        (RULE + "message: ${env:HOME}", 4, "cannot read the environment"),
        (RULE + "except: {user: {in: admins}}", 4, "Add it under `lists`"),
        (RULE + "threshold: 5", 4, "expected `key: value`"),
        (RULE + "threshold:\n  at_least: 5\n  within: 10", 6, "with a unit"),
        (RULE + "threshold:\n  at_least: 0\n  within: 1m", 5, "greater than 0"),
        (RULE + "threshold: {at_least: 5, within: 1m, distinct: a, sum: b}", 4, "not both"),
        (RULE + "first_seen: {learn: 1d}\nsilent_for: 1h", 5, "Make two rules"),
        (RULE + "threshold: {at_least: 5, within: 1m}\nfirst_seen: {learn: 1d}", 5, "Make two rules"),
        (RULE + "---\n" + RULE, 5, "also the id of a rule in .*r.yml"),
    ],
)
def test_a_mistake_gives_file_line_and_remedy(tmp_path, text, line, remedy):
    with pytest.raises(UsageError, match=f"r.yml:{line}: .*{remedy}"):
        load(tmp_path, text)


def test_the_mistakes_of_all_files_are_listed_at_once(tmp_path):
    write(tmp_path, "rules/a.yaml", RULE + "dedupe: soon\nseverity: bad")
    with pytest.raises(UsageError) as mistakes:
        load(tmp_path, "id: [")
    assert re.findall(r"(\w+\.ya?ml):\d", str(mistakes.value)) == ["a.yaml", "a.yaml", "r.yml"]


@pytest.mark.parametrize(
    ("change", "excepted"),
    [
        ("{except: {user: bo}}", "ana bo"),
        ("{except: [{user: {in: mine}}]}", "ana cy"),
        ("{except: }", "ana"),
        ("", "ana"),
    ],
)
def test_an_override_adds_to_except(tmp_path, change, excepted):
    (rule,) = load(tmp_path, RULE + "except: {user: ana}", f"lists: {{mine: [cy]}}\noverrides:\n  r: {change}")
    assert [user for user in ("ana", "bo", "cy") if rule.except_.holds({"user": user})] == excepted.split()


def test_an_override_replaces_other_keys(tmp_path):
    text = RULE + "threshold: {at_least: 2, within: 1m}\ngroup_by: [user, tool]"
    (rule,) = load(tmp_path, text, "overrides: {r: {severity: HIGH, group_by: agent, threshold: null}}")
    assert (rule.severity, rule.group_by, rule.threshold, rule.title) == ("high", ["agent"], None, "A rule")


def test_an_override_switches_a_rule_off_or_on(tmp_path):
    assert load(tmp_path, RULE, "overrides: {r: {enabled: false}}") == []
    assert len(load(tmp_path, RULE + "enabled: false", "overrides: {r: {enabled: true}}")) == 1


@pytest.mark.parametrize(
    ("override", "line", "remedy"),
    [
        ("rr: {severity: low}", 3, "no such rule. Did you mean `r`"),
        ("r:\n    severty: low", 4, "Did you mean `severity`"),
        ("r:\n    id: other", 4, "cannot change a rule's id"),
        ("r:\n    except:\n      - a: 1\n      - b: {gt: x}", 6, "expected a number"),
    ],
)
def test_a_mistake_in_an_override_points_at_the_configuration(tmp_path, override, line, remedy):
    with pytest.raises(UsageError, match=f"f.yaml:{line}: .*{remedy}"):
        load(tmp_path, RULE + "except: {user: ana}", f"overrides:\n  {override}")
