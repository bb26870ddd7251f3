"""The built-in rules."""

import pytest

from forwarder.rules.load import BUILTIN, read_rules
from tests.support.authoring import run

PACK = read_rules([BUILTIN], {})


def test_the_tests_inside_the_rules_pass(tmp_path):
    code, out, err = run(tmp_path, "test")
    assert (code, err) == (0, ""), out


def test_check_has_no_warning(tmp_path):
    ran = run(tmp_path, "check", "--format", "json")
    assert (ran.code, ran.objects[0]["warnings"]) == (0, [])


@pytest.mark.parametrize("rule_id", PACK)
def test_a_rule_says_why_and_what_to_do_and_shows_a_hit_and_a_near_miss(rule_id):
    rule = PACK[rule_id].rule
    assert PACK[rule_id].document.path.name == f"{rule_id}.yaml"
    assert rule.description and rule.runbook and rule.message
    assert {bool(test.alerts) for test in rule.tests} == {True, False}
