"""The configuration file: what it means, and what its mistakes are told."""

import re

import pytest

from forwarder.rules.load import BUILTIN
from forwarder.settings import read_config
from forwarder.units import DAY, GIB, MIB
from tests.support.authoring import run, write

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SECRET = "hunter2"
SPLUNK = "forward:\n  siem:\n    type: splunk\n    url: https://splunk.example.com\n"


def test_with_no_file_it_is_local_and_runs_the_pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = read_config(None).config
    assert (str(config.listen), str(config.admin)) == ("127.0.0.1:4318", "127.0.0.1:4319")
    assert (config.rules, config.max_size, config.retention) == ([BUILTIN], 10 * GIB, 7 * DAY)


def test_references_are_filled_in_after_parsing_and_paths_start_at_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "a: [b] #c")
    write(tmp_path, "etc/hec", b"\xef\xbb\xbf007\r\n")
    write(tmp_path, "etc/mine/none.yaml", "")
    text = "tokens:\n  laptops: ${env:TOKEN}\nstore: data\nmax_size: 8 MiB\nrules: [builtin, mine]\nnotify:\n"
    config = read_config(write(tmp_path, "etc/f.yaml", text + SPLUNK + "    token: ${file:hec}")).config
    assert [(token.sender, token.secret.get_secret_value()) for token in config.tokens] == [("laptops", "a: [b] #c")]
    assert config.forward["siem"].token.get_secret_value() == "007"
    assert (config.store, config.rules) == (tmp_path / "etc/data", [BUILTIN, tmp_path / "etc/mine"])
    assert (config.max_size, config.notify) == (8 * MIB, {})


@pytest.mark.parametrize(("text", "size"), [("1.5GiB", 3 * GIB // 2), ("10Gi", 10 * GIB), ("2 GB", 2 * 10**9)])
def test_sizes(tmp_path, text, size):
    assert read_config(write(tmp_path, "f.yaml", f"max_size: {text}")).config.max_size == size


def test_a_condition_may_quote_a_shell_variable(tmp_path):
    text = SPLUNK + "    token: t\n    except: {command: {contains: ['${HOME}', $PATH]}}"
    target = read_config(write(tmp_path, "f.yaml", text)).config.forward["siem"]
    assert not target.wants({"command": "ls ${HOME}"})


def test_no_repr_holds_a_secret(tmp_path):
    text = f"""
        tokens: [{SECRET}]
        admin_token: {SECRET}x
        store: postgresql://me:{SECRET}@db/x
        notify: {{team: {{url: 'json://127.0.0.1/{SECRET}'}}}}
        forward:
          a: {{type: splunk, url: 'http://a', token: {SECRET}, proxy: 'http://me:{SECRET}@proxy'}}
          b: {{type: elastic, url: 'http://b', username: me, password: {SECRET}}}
          c: {{type: otlp, url: 'http://c', headers: {{Authorization: {SECRET}}}}}
    """
    source = read_config(write(tmp_path, "f.yaml", text))
    assert SECRET not in repr(source) + str(source.config)


def test_commands_for_rules_need_no_secrets(tmp_path):
    write(tmp_path, "forwarder.yml", "tokens:\n  - ${env:NOT_SET}\nlists: {mine: [a]}")
    write(tmp_path, "r.yaml", "{id: r, title: T, match: {tool: {in: mine}}}")
    write(tmp_path, "none.jsonl", "")
    assert run(tmp_path, "test", "r.yaml").code == run(tmp_path, "replay", "--rules", "r.yaml", "none.jsonl").code == 0
    assert run(tmp_path, "check").code == 2


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("store: data\nlisen: 127.0.0.1:1", 2, "Did you mean `listen`"),
        ("retention: 1d\nretention: 2d", 2, "is repeated"),
        ("listen: 4318", 1, "HOST:PORT"),
        ("listen: 0.0.0.0:4318", 1, "Add `tokens`"),
        ("retention: 7", 1, "with a unit"),
        ("max_size: 10", 1, "with a unit"),
        ("max_size: 10 gigs", 1, "as in 500MiB"),
        ("max_size: 1MiB", 1, "The least is 8MiB"),
        ("rules:\n  - builtin\n  - ./nowhere", 3, "does not exist"),
        ("lists:\n  admins: {ana: 1}", 2, "a list of plain values"),
        ("overrides:\n  hook-failure: false", 2, "as in {enabled: false}"),
        ("rules: {mine: ./mine}", 1, "expected a path"),
        ("store: ''", 1, "expected a path"),
        ("tokens: true", 1, "a list of tokens"),
        ("tokens:\n  - a\n  - ''", 3, "not empty"),
        ("tokens:\n  - $SECRET", 2, "would not be filled in"),
        ("tokens:\n  - $(SECRET)", 2, "would not be filled in"),
        ("tokens:\n  - ${ENV:SECRET}", 2, "would not be filled in"),
        ("tokens:\n  - ${env:}", 2, "would not be filled in"),
        ("tokens:\n  - ${file:/dev/null}", 2, "is empty"),
        ("just words", 1, "expected one mapping"),
        ("tokens:\n  - ${env:NOT_SET}", 2, "NOT_SET is not set"),
        ("tokens:\n  - ${SECRET}", 2, r"write \${env:SECRET}"),
        ("tokens:\n  - ${file:nowhere}", 2, "cannot be read"),
        ("tokens: [${env:SECRET}]", 1, "Put quotes around"),
        (f"tokens: [{SECRET}é]", 1, "ASCII"),
        (f"tokens: {{laptops:{SECRET}}}", 1, "a mapping from senders' names"),
        (f"tokens: [{SECRET}]\nadmin_token: {SECRET}", 2, "Use another"),
        (f"store: mysql://me:{SECRET}@db/x", 1, "postgresql://"),
        ("tls:\n  cert: forwarder.yaml\n  key: ${file:key.pem}", 3, "path"),
        ("tls: {cert: key.pem, key: key.pem}", 1, "PEM files"),
        ("notify:\n  team:\n    url: nosuch://${env:SECRET}", 3, "Apprise cannot use this"),
        ("notify:\n  team: slack://${env:SECRET}", 2, "expected `key: value`"),
        (f"notify: {{slack://{SECRET}}}", 1, "letters, digits"),
        (SPLUNK, 2, "`token` is missing"),
        (SPLUNK + f"    tokn: {SECRET}", 5, "Did you mean `token`"),
        (SPLUNK + f"    token: [{SECRET}]", 5, "valid string"),
        (SPLUNK + f"    token: '{SECRET}", 6, "not valid YAML"),
        (SPLUNK + "    token: t\n    except:\n      event: {regx: a}", 7, "Did you mean `regex`"),
        (f"forward:\n  siem: {{type: splunk, token:{SECRET}}}", 2, "a space after the colon"),
        (SPLUNK + f"    token: t\n    proxy: me:{SECRET}@proxy:3128", 6, "starts with https://"),
        ("forward:\n  siem: {type: elastic, url: 'http://es', index: Logs}", 2, "lower-case letters"),
        ("forward:\n  siem: {type: otlp, url: 'http://otel', headers: {a b: c}}", 2, "a header's name"),
        ("forward:\n  siem:\n    type: opensearch", 3, "OpenSearch is `elastic`"),
        (f"forward:\n  siem:\n    type: elastic\n    url: https://me:{SECRET}@es", 4, "leave credentials"),
        (f"forward:\n  siem:\n    type: elastic\n    url: https://me:{SECRET}/x@es", 4, "address"),
        (f"forward:\n  siem: {{type: elastic, url: 'http://es', password: {SECRET}}}", 2, "`username` and"),
    ],
)
def test_a_mistake_gives_file_line_and_remedy_but_no_secret(tmp_path, monkeypatch, text, line, remedy):
    monkeypatch.setenv("SECRET", SECRET)
    write(tmp_path, "key.pem", f"-----BEGIN PRIVATE KEY-----\n{SECRET * 50}\n-----END PRIVATE KEY-----")
    write(tmp_path, "forwarder.yaml", text + "\n")
    code, out, err = run(tmp_path, "check")
    assert (code, out) == (2, "")
    assert re.search(f"^forwarder.yaml:{line}: .*{remedy}", err, re.MULTILINE), err
    assert SECRET not in err


def test_a_named_file_must_exist(tmp_path):
    code, _, err = run(tmp_path, "check", "--config", "prod.yaml")
    assert (code, err.partition(": ")[0]) == (2, "prod.yaml")
