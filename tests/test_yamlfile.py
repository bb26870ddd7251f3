"""Files read the same however they were saved, or the message names the cause."""

import pytest

from forwarder import yamlfile
from forwarder.yamlfile import UsageError
from tests.support.authoring import write

TEXT = "name: café\nitems:\n  - 1\n  - two\n"


def read(folder, content):
    return [document.data for document in yamlfile.read(write(folder, "file.yaml", content))]


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "  # note\n\n").encode(),
        f"%YAML 1.2\n---\n{TEXT}...\n---\n".encode(),
        '{"name": "café", "items": [1, "two"]}'.encode(),
    ],
)
def test_the_way_of_saving_does_not_matter(tmp_path, saved):
    assert read(tmp_path, saved) == [{"name": "café", "items": [1, "two"]}]


def test_words_stay_words_and_numbers_keep_their_spelling(tmp_path):
    words = ["NO", "on", "yes", "12:30", "2027-01-02", "007", "1.10", "1e3", "0x1F", "12345678901234567890"]
    assert read(tmp_path, f"key: [{', '.join(words)}]") == [{"key": words}]
    assert read(tmp_path, "no: [3, -1.5, True, ~, '3', 'null']") == [{"no": [3, -1.5, True, None, "3", "null"]}]


@pytest.mark.parametrize("text", ["a: 1\n---\na: 2\n", "- a: 1\n- a: 2\n"])
def test_a_file_can_hold_several_documents(tmp_path, text):
    assert read(tmp_path, text) == [{"a": 1}, {"a": 2}]


def test_merged_keys_give_way_to_own_and_earlier_ones(tmp_path):
    (data,) = read(tmp_path, "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}")
    assert data["c"] == {"x": 3, "y": 1, "z": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "yaml:3: `a` is repeated. Remove one"),
        ("id: 1\n\nid: 2", "yaml:3: `id` is repeated. Put `---` between two rules"),
        ("a:\n\tb: 1", "yaml:2: .*spaces, not tabs"),
        ("```yaml\na: 1\n```", "yaml:1: .*Remove the ``` lines"),
        ("a:\u00a01\nb: 2", "yaml:2: .*no-break space"),
        ('a: 1\nregex: "\\d+"', "yaml:2: .*single quotes"),
        ("tokens: [${env:TOKEN}]", "yaml:1: .*quotes around the value"),
        ("a: 1\ntitle: Hook: failed", "yaml:2: .*quotes around text"),
        ("a: 1\ntoken: !env TOKEN", "yaml:2: tags are not read"),
        ("a: {{ user }}", "yaml:1: a key must be text"),
        ("a: {<<: base}", "yaml:1: `<<` takes a mapping"),
        ("a: *nowhere", "yaml:1: .*undefined alias"),
        ("a: &a [*a]", "an alias refers to itself"),
        ("a: café".encode("latin-1"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_has_a_place_and_a_remedy(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text)


def test_a_folder_has_each_visible_yaml_file_once_also_as_a_configmap(tmp_path):
    for name in ("b.yml", "A.YAML", "notes.txt", "b.yml~", ".#b.yml", "..2027/c.yaml", "..2027/team/d.yaml"):
        write(tmp_path, name, "")
    for link, target in [("..data", "..2027"), ("c.yaml", "..data/c.yaml"), ("team", "..data/team")]:
        (tmp_path / link).symlink_to(target)
    assert yamlfile.find(tmp_path) == [tmp_path / name for name in ("A.YAML", "b.yml", "c.yaml", "team/d.yaml")]
