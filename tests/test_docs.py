"""The docs and the deployment files, held against the code."""

import re
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote

import pytest
import trustme
import yaml

from forwarder.config import Config
from forwarder.rules.load import BUILTIN
from forwarder.settings import load_settings, read_config, require_tokens
from tests.support.authoring import run, write
from tests.support.process import fetch

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("contrib/**/*.md")])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
REFERENCE = re.compile(r"\$\{(?:env|file):([^}]+)\}")


def name_of(path):
    return str(path.relative_to(ROOT))


def yaml_blocks(page):
    return [dedent(text) for language, text in FENCE.findall(page.read_text()) if language == "yaml"]


def is_config(text):
    """One known key is enough, so that a mistake in another is found."""
    return not Config.model_fields.keys().isdisjoint(re.findall(r"^(\w+):", text, re.MULTILINE))


def examples():
    texts = [(page, text) for page in PAGES for text in yaml_blocks(page)]
    for file in sorted(ROOT.glob("contrib/**/*.yaml")):
        texts.append((file, file.read_text()))
        for document in yaml.safe_load_all(file.read_text()):
            if isinstance(document, dict) and document.get("kind") == "ConfigMap":
                texts += [(file, text) for text in document["data"].values()]
    return [pytest.param(path, text, id=name_of(path)) for path, text in texts if is_config(text)]


def stand_in(reference):
    """For a secret, judging by its name."""
    name = reference[1].lower()
    if re.search("store|database|postgres", name) and "url" in name:
        return "postgresql://db.example.com/forwarder"
    return "json://127.0.0.1/hook" if re.search("url|webhook", name) else re.sub(r"\W", "", name)


def with_files(data, folder, page):
    """The example, with files of ours in place of the reader's. Its own rules are those on its page."""
    authority = trustme.CA()
    pem = str(write(folder, "all.pem", authority.issue_cert("localhost").private_key_and_cert_chain_pem.bytes()))
    for section in [data.get("tls") or {}, *(data.get("forward") or {}).values()]:
        section |= dict.fromkeys(section.keys() & {"cert", "key", "ca_file"}, pem)
    for text in yaml_blocks(page):
        if (found := re.match(r"id: (\S+)", text)) and not (BUILTIN / f"{found[1]}.yaml").exists():
            write(folder, f"rules/{found[1]}.yaml", text)
    for key in data.keys() & {"rules", "agents"}:
        (folder / key).mkdir(exist_ok=True)
        data[key] = [key, *(["builtin"] if "builtin" in data[key] else [])]
    return data


@pytest.mark.parametrize(("path", "text"), examples())
def test_an_example_configuration_loads(tmp_path, path, text):
    yaml.safe_load(text)  # As it is written: a reference may need quotes.
    data = with_files(yaml.safe_load(REFERENCE.sub(stand_in, text)), tmp_path, path)
    source = read_config(write(tmp_path, "forwarder.yaml", yaml.safe_dump(data)))
    require_tokens(source)
    load_settings(source)


def test_the_reference_has_every_key(tmp_path):
    (schema,) = run(tmp_path, "schema", "config", "--format", "json").objects
    keys = {key for section in [schema, *schema["$defs"].values()] for key in section.get("properties", ())}
    rows = re.findall(r"^\|.*", (ROOT / "docs/configuration.md").read_text(), re.MULTILINE)
    assert keys - set(re.findall(r"`(\w+)`", "".join(rows))) == set()


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    plain = [re.sub(r"\]\(.*?\)", "", heading.strip().lower()) for heading in headings]
    slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in plain]
    return {f"{slug}-{seen}" if (seen := slugs[:at].count(slug)) else slug for at, slug in enumerate(slugs)}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    def resolves(link):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))

    text = re.sub(r"`[^`\n]*`", "", prose(page))
    links = re.findall(r'(?:\]\(|\b(?:src|srcset|href)="|^\[.+\]: )([^)"\s]+)', text, re.MULTILINE)
    assert [link for link in links if not re.match(r"\w+:", link) and not resolves(link)] == []


def metrics_in(name):
    return set(re.findall(r"\bforwarder_\w+", (ROOT / name).read_text()))


def test_prometheus_rules_and_the_docs_name_the_metrics_that_are_served(serve):
    scrape = fetch(serve().admin_url + "/metrics").body.decode()
    served = set(re.findall(r"^# TYPE (\w+)", scrape, re.MULTILINE))
    assert metrics_in("contrib/prometheus/alerts.yaml") <= metrics_in("docs/console.md") == served
