"""Write the tables in docs/pack.md and docs/events.md from the rule and data files: `make docs`.

On each page, the text above the marker is written by hand, and all below it is replaced.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from forwarder.events.catalog import Agent, Catalog, Kind, load_catalog
from forwarder.fields import COMMON, GIVEN
from forwarder.rules.load import BUILTIN, read_rules
from forwarder.rules.model import SEVERITIES, Rule
from forwarder.units import format_duration

DOCS = Path(__file__).parent.parent / "docs"
MARKER = "<!-- `make docs` writes the rest of this page. -->\n"


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in [headings, *rows]]
    return "\n".join([f"| {lines[0]} |", "|---" * len(headings) + "|", *(f"| {line} |" for line in lines[1:])])


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def pack() -> Iterator[str]:
    rules = [file.rule for file in read_rules([BUILTIN], {}).values()]
    rules.sort(key=lambda rule: (-SEVERITIES.index(rule.severity), rule.id))
    for heading, own in [("Rules about agents", False), ("Rules about Forwarder itself", True)]:
        yield f"## {heading}"
        rows = (rule_row(rule) for rule in rules if rule.id.startswith("forwarder-") == own)
        yield table(["Rule", "Severity", "Says", "Needs", "Grouped by", "Dedupe"], rows)


def rule_row(rule: Rule) -> list[str]:
    link, dedupe = f"[`{rule.id}`](../rules/{rule.id}.yaml)", format_duration(rule.terms.dedupe)
    return [link, rule.severity, rule.title, ", ".join(needs(rule)), code(rule.group_by), dedupe]


def needs(rule: Rule) -> Iterator[str]:
    terms = rule.terms
    if terms.after:
        yield f"another event up to {format_duration(terms.after)} before"
    if terms.window:
        measure = f" distinct `{terms.distinct}`" if terms.distinct else f" `{terms.sum}`" if terms.sum else ""
        yield f"{terms.at_least:,.0f}{measure} in {format_duration(terms.window)}"
    if terms.wait:
        yield f"a wait of {format_duration(terms.wait)}"
    if terms.learn:
        yield f"{format_duration(terms.learn)} of learning"
    if terms.silent_for:
        yield f"{format_duration(terms.silent_for)} of silence"


def events(catalog: Catalog) -> Iterator[str]:
    agents = sorted(catalog.agents.values(), key=lambda agent: (agent.agent in ("other", "forwarder"), agent.title))
    yield "## Common fields"
    rows = []
    for name, field in COMMON.items():
        holds = f"{field.about}. One of {code(field.values)}" if field.values else field.about
        rows.append([f"`{name}`", holds, code(agent.agent for agent in agents if name in agent.common)])
    yield table(["Field", "Holds", "From"], rows)
    yield "## Other fields"
    yield table(["Field", "Holds"], ([f"`{name}`", about] for name, about in GIVEN.items()))
    for agent in agents:
        yield from agent_section(agent)


def agent_section(agent: Agent) -> Iterator[str]:
    yield f"## {agent.title}"
    source = f"[`{agent.agent}.yaml`](../forwarder/agents/{agent.agent}.yaml)"
    yield f"Described in {source}. On any event, or its resource: {', '.join(attributes(agent.attributes))}."
    rows = []
    for name, event in agent.events.items():
        listed = [*attributes({"body": "content"} if event.body == "content" else {}), *attributes(event.attributes)]
        rows.append([f"`{name}`" + " (metric)" * event.metric, event.about, "<br>".join(listed)])
    yield table(["Event", "Meaning", "Attributes"], rows)


def attributes(kinds: dict[str, Kind]) -> Iterator[str]:
    for key, kind in kinds.items():
        note = ", ".join(kind) if isinstance(kind, list) else "**content**" if kind == "content" else kind
        yield f"`{key}`" if kind in ("name", "text") else f"`{key}` ({note})"


def pages() -> dict[Path, str]:
    """What each page should hold."""
    generated = {DOCS / "pack.md": pack(), DOCS / "events.md": events(load_catalog())}
    return {
        path: path.read_text("utf-8").partition(MARKER)[0] + MARKER + "".join(f"\n{block}\n" for block in blocks)
        for path, blocks in generated.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
