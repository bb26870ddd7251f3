"""The table in docs/agents/README.md, held against the rules and the data files."""

import re
from pathlib import Path

import pytest

from forwarder.events.catalog import load_catalog
from forwarder.events.plan import Layout, make_plan

PAGE = Path(__file__).parents[2] / "docs/agents/README.md"
COLUMNS = ["cursor", "claude_code", "codex", "gemini_cli", "copilot"]
CATALOG = load_catalog()


def table():
    rows = [line.strip("|").split("|") for line in PAGE.read_text().splitlines() if line.startswith("| `")]
    cells = [(re.findall(r"`([\w-]+)`", rules), [cell.strip() for cell in rest]) for rules, *rest in rows]
    return [(rule, dict(zip(COLUMNS, rest, strict=True))) for rules, rest in cells for rule in rules]


def shapes(agent, keep=lambda name, kind: True):
    """Of each of its events, with all the attributes that `keep` lets it have."""
    for name, event in agent.events.items():
        if keep(name, event.body):
            keys = tuple(key for key, kind in (agent.attributes | event.attributes).items() if keep(name, kind))
            yield make_plan(CATALOG, Layout(agent.recognise.services[0], "", (), event.metric, name, "", keys)).shape


def can_match(rule, among):
    left = ((shape, entries) for shape in among for entries in rule.match.narrowed_to(shape).alternatives)
    return any(all(can_hold(entry, shape) for entry in entries) for shape, entries in left)


def can_hold(entry, shape):
    """It cannot, if the agent only ever fills the field with constants that the rule does not want."""
    sources = CATALOG.agents[shape.agent].common.get(entry.key, [])
    return not sources or entry.holds(None) or any(not source.is_ or entry.holds(source.is_) for source in sources)


def test_every_agent_has_a_column_and_every_rule_about_agents_one_row(builtin_rules):
    assert CATALOG.agents.keys() - {"forwarder", "other"} == set(COLUMNS)
    about_agents = [rule for rule in builtin_rules if not rule.startswith("forwarder-")]
    assert sorted(rule for rule, _ in table()) == sorted(about_agents)


@pytest.mark.parametrize("agent", COLUMNS)
def test_a_cell_is_empty_where_the_rule_can_match_none_of_the_agents_events(builtin_rules, agent):
    known = list(shapes(CATALOG.agents[agent]))
    derived = {rule for rule, _ in table() if can_match(builtin_rules[rule].rule, known)}
    assert {rule for rule, cells in table() if cells[agent]} == derived


@pytest.mark.parametrize("agent", ["cursor", "claude_code"])
def test_a_cell_names_a_switch_where_the_rule_needs_content_or_recording(builtin_rules, agent):
    by_default = list(shapes(CATALOG.agents[agent], lambda name, kind: kind != "content" and "grok_bot" not in name))
    plain = [rule for rule, cells in table() if cells[agent] == "yes"]
    assert [rule for rule in plain if not can_match(builtin_rules[rule].rule, by_default)] == []
