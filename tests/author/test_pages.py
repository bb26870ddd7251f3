"""The pages about rules say what the commands do."""

import re
import shlex

import pytest

from contrib.tables import DOCS, pages
from forwarder import operators
from forwarder.rules import model
from tests.support.authoring import run, write

BLOCK = re.compile(r"(?:as `([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
REFERENCE = (DOCS / "rules.md").read_text()


def test_the_generated_tables_are_current():
    assert [path.name for path, text in pages().items() if path.read_text() != text] == [], "Run `make docs`."


def test_each_step_of_the_tutorial_prints_what_the_page_shows(tmp_path):
    blocks = BLOCK.findall((DOCS / "tutorial.md").read_text())
    assert blocks
    for saved_as, _, text in blocks:
        if saved_as:
            write(tmp_path, saved_as, text)
        else:
            command, shown = text.removeprefix("$ forwarder ").split("\n", 1)
            assert run(tmp_path, *shlex.split(command))[1:] == (shown, "")


@pytest.mark.parametrize(
    "text", [text for _, language, text in BLOCK.findall(REFERENCE) if language == "yaml"], ids=lambda text: text[:30]
)
def test_an_example_in_the_reference_loads_without_warnings_and_passes_its_tests(tmp_path, text):
    if "overrides:" in text:
        write(tmp_path, "forwarder.yaml", text)
    else:
        write(tmp_path, "forwarder.yaml", "rules: rule.yaml")
        write(tmp_path, "rule.yaml", text if text.startswith("id:") else f"id: example\ntitle: Example\n{text}")
        assert run(tmp_path, "test", "rule.yaml").code == 0
    assert run(tmp_path, "check", "--format", "json").objects[0]["warnings"] == []


def test_the_reference_has_every_key_and_operator():
    sections = (model.Rule, model.Unless, model.Threshold, model.FirstSeen, model.Test)
    keys = [field.alias or name for section in sections for name, field in section.model_fields.items()]
    assert [key for key in [*keys, *operators.NAMES] if not re.search(rf"`{key}`|\b{key}:", REFERENCE)] == []
