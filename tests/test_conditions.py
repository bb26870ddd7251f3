"""Every form of key and value that a condition can have."""

import pytest

from forwarder.conditions import Narrowed, Shape, compile_condition
from forwarder.rules.index import Index

LISTS = {"admins": ["ana", 7], "nobody": []}
MISSING = None


def holds(spec, event):
    """The index is a short cut, so it must always agree."""
    condition = compile_condition(spec, LISTS)
    indexed = Index([("rule", condition)], lambda _, error: pytest.fail(repr(error))).matching(event)
    assert indexed == ["rule"] * condition.holds(event)
    return bool(indexed)


@pytest.mark.parametrize(
    ("spec", "yes", "no"),
    [
        ("shell", ["shell", ["read", "shell"], [["shell"]]], ["Shell", "shells", "", [], {"shell": 1}, MISSING]),
        (["a", "b"], ["a", "b", ["c", "b"]], ["c", "ab", MISSING]),
        (3, [3, 3.0, "3", "3.0", [1, "3"]], [4, "3x", "", MISSING]),
        ("3", [3, "3"], [4, "03"]),
        (0, [0, "0"], [False, "", MISSING]),
        (1, [1], [True, "true"]),
        (False, [False, "false", "False"], [0, "", "no", True, MISSING]),
        ("true", [True, "true"], [1, False]),
        ("1234567890123456789", [1234567890123456789, "1234567890123456789"], [1234567890123456788]),
        ({"contains": "rm -"}, ["sudo rm -rf", ["ls", "rm -r"]], ["RM -rf", MISSING]),
        ({"contains": ["x", 40]}, ["axb", 404, {"key": "x"}], ["y", 500]),
        ({"startswith": ["git ", "gh "]}, ["git push", "gh pr"], [" git push", MISSING]),
        ({"endswith": ".pem"}, ["key.pem"], ["key.pem\n", "keyxpem", MISSING]),
        ({"regex": r"curl .*\| *sh"}, ["x; curl a | sh"], ["curl a", "CURL a | sh", MISSING]),
        ({"regex": ["^a$", r"^5\d\d$"]}, ["a", 503], ["ab", 5030]),
        ({"regex": "(a+)+$"}, ["baa"], ["a" * 50_000 + "b"]),
        ({"gt": 5}, [6, 5.1, "6", "1e3", [1, 9]], [5, "five", "inf", "NaN", True, MISSING]),
        ({"gte": "5"}, [5, "5"], [4.9, MISSING]),
        ({"lt": 0}, [-1, "-0.5"], [0, "", MISSING]),
        ({"lte": 0}, [0], [1, False, MISSING]),
        ({"gt": 1, "lt": 3}, [2], [1, 3]),
        ({"exists": True}, ["x", 0, False, ""], [MISSING]),
        ({"exists": False}, [MISSING], ["x", 0]),
        ({"in": "admins"}, ["ana", 7, "7"], ["Ana", "admins", MISSING]),
        ({"in": "nobody"}, [], ["ana", MISSING]),
        ({"in": ["a", "b"]}, ["b"], ["c"]),
        ({"not": "a"}, ["b", MISSING], ["a", ["b", "a"]]),
        ({"not": ["a", "b"]}, ["c", MISSING], ["b"]),
        ({"not": {"in": "admins"}}, ["bo", MISSING], ["ana"]),
        ({"not": {"gt": 1, "lt": 3}}, [1, 3, MISSING], [2]),
        ({"not": "a", "exists": True}, ["b"], ["a", MISSING]),
        ({"contains": "STRASSE", "ignore_case": True}, ["die straße"], ["street"]),
        ({"regex": "^rm", "endswith": "F", "ignore_case": True}, ["RM -rf"], ["arm -rf"]),
        ({"in": "admins", "ignore_case": True}, ["ANA"], ["bo"]),
        ({"not": "a", "ignore_case": True}, ["b"], ["A"]),
        ({"contains": "a", "ignore_case": False}, ["a"], ["A"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_value_forms(spec, yes, no):
    assert [value for value in yes + no if holds({"field": spec}, {"attributes": {"field": value}})] == yes


EVENT = {
    "event": "app.step",
    "user": "ana",
    "severity": "WARN",
    "attributes": {"both": "record", "a.b": 1, "user": "raw", "files": [{"name": "x", "size": 2}, {"name": "y"}]},
    "resource": {"both": "resource", "host.name": "box"},
    "body": '{"args": {"path": "/etc", "flags": ["-r", "-f"]}}',
}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("user", "ana"),
        ("severity", "WARN"),
        ("both", "record"),
        ("a.b", 1),
        ("host.name", "box"),
        ("body", {"startswith": '{"args"'}),
        ("$.attributes.user", "raw"),
        ("$.resource.both", "resource"),
        ("$.attributes['a.b']", 1),
        ('$.attributes["a.b"]', 1),
        ("$.attributes.a.b", {"exists": False}),
        ("$.attributes.files[1].name", "y"),
        ("$.attributes.files[*].name", "y"),
        ("$.attributes.files[?(@.size > 1)].name", {"not": "y", "exists": True}),
        ("$.attributes.files[9]", {"exists": False}),
        ("$.body.args.path", "/etc"),
        ("$['body'].args.flags", "-f"),
        ("$.body.args.flags[0:1]", {"not": "-f", "exists": True}),
        ("$.body.args.*", "/etc"),
        ("$..path", "/etc"),
    ],
)
def test_key_forms(key, value):
    assert holds({key: value}, EVENT)
    assert not holds({key: {"not": value}}, EVENT)


def test_a_body_is_parsed_only_if_it_is_complete_json():
    cut = EVENT | {"body": EVENT["body"][:-5]}
    assert not holds({"$.body.args.path": "/etc"}, cut)
    assert holds({"$.body": {"contains": "/etc"}}, cut)


def test_all_entries_of_any_one_mapping_must_hold():
    assert not holds({"user": "ana", "both": "no"}, EVENT)
    assert holds([{"user": "bo"}, {"user": "ana", "both": "record"}, {"a.b": 1}], EVENT)
    assert not holds([{"user": "bo"}, {"both": "no"}], EVENT)


def test_a_shape_settles_the_name_and_the_fields_that_it_lacks():
    spec = [{"event": "other"}, {"absent": 1}, {"agent": "app", "absent": {"not": 1}, "tool": "x", "$.body.a": 1}]
    narrowed = compile_condition(spec, {}).narrowed_to(Shape("app.step", "app", frozenset({"tool"})))
    assert [[entry.key for entry in entries] for entries in narrowed.alternatives] == [["tool", "$.body.a"]]


def test_match_and_except_narrow_a_section():
    section = Narrowed.model_validate({"match": {"tool": ["a", "b"]}, "except": {"tool": "b"}})
    assert [section.wants({"tool": tool}) for tool in "abc"] == [True, False, False]
    assert Narrowed().wants({})


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({}, "expected `field: value` entries"),
        (["tool"], "expected `field: value` entries"),
        ({"tool": None}, "the value is empty"),
        ({"tool": []}, "the value is empty"),
        ({"tool": [{"contains": "a"}]}, "make the whole condition a list"),
        ({"tool": {"contain": "a"}}, "Did you mean `contains`"),
        ({"tool": {"ignore_case": True}}, "tests nothing"),
        ({"tool": {"exists": "yes"}}, "expected true or false"),
        ({"tool": {"gt": "10MB"}}, "expected a number"),
        ({"tool": {"in": "admin"}}, "Did you mean `admins`"),
        ({"tool": {"regex": "(?=a)"}}, "RE2 has no look-around"),
        ({"tool": {"regex": r"\pL{400}"}}, "too large for RE2"),
        ({"$.body[": 1}, "not a JSONPath"),
    ],
)
def test_a_mistake_is_explained(spec, message):
    with pytest.raises(ValueError, match=message):
        compile_condition(spec, LISTS)
