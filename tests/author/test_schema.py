"""`forwarder schema` agrees with what Forwarder reads."""

import json

import jsonschema
import pytest

from forwarder import yamlfile
from forwarder.rules.load import BUILTIN
from tests.support.authoring import run, write

CONFIG = """
    listen: 0.0.0.0:4318
    tls: {cert: cert.pem, key: key.pem}
    tokens: {laptops: "${env:TOKEN}"}
    store: ./data
    max_size: 10GiB
    retention: 7d
    rules: [builtin, ./mine]
    overrides:
      hook-failure: {severity: high, except: {hook: flaky-lint}}
    lists: {admins: [ana@example.com]}
    notify:
      security: {url: "${env:SLACK_URL}", min_severity: medium, except: {rule: hook-failure}}
    forward:
      splunk: {type: splunk, url: "https://splunk.example.com:8088", token: "${file:hec}", gzip: true}
      elastic: {type: elastic, url: "https://elastic.example.com:9200", match: [{agent: {not: cursor}}]}
"""


def validator(folder, kind):
    code, out, _ = run(folder, "schema", kind)
    assert code == 0
    jsonschema.Draft202012Validator.check_schema(json.loads(out))
    return jsonschema.Draft202012Validator(json.loads(out))


@pytest.mark.parametrize("kind", ["rules", "config"])
def test_it_accepts_sound_files_and_not_a_misspelt_key(tmp_path, kind):
    path = BUILTIN if kind == "rules" else write(tmp_path, "f.yaml", CONFIG)
    schema = validator(tmp_path, kind)
    written = [document.data for file in yamlfile.find(path) for document in yamlfile.read(file)]
    assert [f"{error.json_path}: {error.message}" for data in written for error in schema.iter_errors(data)] == []
    assert not schema.is_valid(written[0] | {"misspelt": 1})


def test_it_knows_the_operators_and_the_ways_to_write_a_value(tmp_path):
    schema, rule = validator(tmp_path, "rules"), {"id": "r", "title": "T", "match": {"tool": {"contains": "x"}}}
    assert schema.is_valid(rule | {"group_by": "user", "first_seen": {"learn": 0}})
    assert not schema.is_valid(rule | {"match": {"tool": {"contain": "x"}}})
    assert not schema.is_valid(rule | {"dedupe": 60})


def test_as_json_it_is_one_line(tmp_path):
    assert run(tmp_path, "schema", "--format", "json").objects == [json.loads(run(tmp_path, "schema").out)]
