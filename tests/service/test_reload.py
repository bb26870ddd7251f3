"""Noticing a change is tested in this process; what a reload keeps and applies, in the real one."""

import asyncio
import shutil
from pathlib import Path

import pytest
import yaml

from forwarder.otlp.encode import encode
from forwarder.service import reload
from forwarder.settings import load_settings, read_config
from forwarder.store import StoreError
from forwarder.troubles import Troubles
from tests.support.process import cursor_event, eventually, hook_failure

RULE = {"id": "mine", "title": "Mine", "match": {"event": "cursor.api.request"}}


class Watch:
    """A Reloader that looks without pausing, over the files in the current folder."""

    def __init__(self, loop, *rule_paths):
        self._loop, self.loads, self.faults, self.troubles = loop, 0, [], []
        self.applied = [self._load(rule_paths)]
        troubles = Troubles(lambda: 0)
        troubles.report = lambda _, reason: self.troubles.append(reason)
        self.reloader = reload.Reloader(self.applied[0], lambda: self._load(rule_paths), self._apply, troubles)

    def _load(self, rule_paths):
        self.loads += 1
        return load_settings(read_config(None), rule_paths)

    async def _apply(self, settings):
        if self.faults:
            raise self.faults.pop()
        self.applied.append(settings)

    def until(self, holds):
        async def watch():
            running = asyncio.create_task(self.reloader.run())
            async with asyncio.timeout(20):
                while not holds():
                    await asyncio.wait([running], timeout=0.002)
            running.cancel()

        self._loop.run(watch())

    @property
    def titles(self):
        return sorted(rule.title for rule in self.applied[-1].rules)


def write(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(data if isinstance(data, str) else yaml.safe_dump(data))


@pytest.fixture
def watch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reload, "LOOK_SECONDS", 0.001)
    monkeypatch.setattr(reload, "SETTLE_SECONDS", 0)
    write("forwarder.yaml", {"rules": "rules"})
    write("rules/mine.yaml", RULE)
    with asyncio.Runner() as loop:
        yield lambda *rule_paths: Watch(loop, *rule_paths)


@pytest.mark.parametrize("by_option", [False, True])
def test_a_rule_file_that_is_edited_added_or_deleted_is_noticed(watch, by_option):
    if by_option:
        write("forwarder.yaml", {"rules": []})
    watching = watch(*[Path("rules")] * by_option)
    write("rules/mine.yaml", RULE | {"title": "Edited"})
    watching.until(lambda: watching.titles == ["Edited"])
    write("rules/more/new.yml", RULE | {"id": "new", "title": "New"})
    watching.until(lambda: watching.titles == ["Edited", "New"])
    Path("rules/mine.yaml").unlink()
    watching.until(lambda: watching.titles == ["New"])


def test_a_configmap_swap_is_noticed(watch):
    def publish(version):
        write(f"map/..{version}/mine.yaml", RULE | {"title": version})
        Path("map/..data_tmp").symlink_to(f"..{version}")
        Path("map/..data_tmp").replace("map/..data")

    publish("v1")
    Path("map/mine.yaml").symlink_to("..data/mine.yaml")
    write("forwarder.yaml", {"rules": "map"})
    watching = watch()
    publish("v2")
    shutil.rmtree("map/..v1")
    watching.until(lambda: watching.titles == ["v2"])
    assert watching.troubles == []


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ({"rules": "rules", "notfy": {}}, "forwarder.yaml:1: notfy: unknown key. Did you mean `notify`?"),
        ({"rules": "rules", "listen": "127.0.0.1:1"}, "listen: this changes only at a restart"),
        ({"rules": "rules", "store": "other"}, "store: this changes only at a restart"),
        ("", "it is gone, or empty"),
        (None, "it is gone, or empty"),
    ],
)
def test_a_configuration_that_cannot_be_applied_whole_is_not_applied_at_all(watch, config, complaint):
    watching = watch()
    Path("forwarder.yaml").unlink()
    if config is not None:
        write("forwarder.yaml", config)
    watching.until(lambda: watching.troubles)
    assert complaint in watching.troubles[0]
    assert len(watching.applied) == 1


def test_a_mistake_is_reported_once_and_may_be_mended_in_a_file_that_is_not_watched_yet(watch):
    watching = watch()
    write("forwarder.yaml", {"rules": "rules", "tokens": ["${file:token}"]})
    watching.until(lambda: watching.loads > 3)
    write("token", "secret")
    watching.until(lambda: watching.applied[-1].config.tokens)
    assert len(watching.troubles) == 1


def test_a_reload_that_was_asked_for_while_the_store_was_down_is_done_later(watch):
    watching = watch()
    watching.faults = [StoreError(), StoreError()]
    watching.reloader.asked.set()
    watching.until(lambda: len(watching.applied) == 2)


def test_a_broken_rule_file_raises_an_alert_while_the_old_rules_run_on(serve, hook, tmp_path):
    write(tmp_path / "mine.yaml", RULE)
    service = serve(rules=["builtin", "../mine.yaml"], notify={"team": hook.route()})
    write(tmp_path / "mine.yaml", RULE | {"severty": "high"})
    (told,) = eventually(lambda: hook.about("forwarder-reload-failed"))
    assert "mine.yaml:4: severty: unknown key. Did you mean `severity`?" in told
    service.send(cursor_event())
    eventually(lambda: hook.about("mine"))


def test_changed_secrets_apply_without_a_signal(serve, hec, tmp_path):
    write(tmp_path / "sender", "old")
    write(tmp_path / "hec", "expired")
    service = serve(tokens=["${file:../sender}"], forward={"splunk": hec.target(token="${file:../hec}")})

    def status_with(token):
        return service.post(encode([cursor_event()]), headers={"Authorization": f"Bearer {token}"}).status

    assert status_with("old") == 200
    write(tmp_path / "sender", "new\n")
    write(tmp_path / "hec", hec.token)
    eventually(lambda: hec.ids() and "Reloaded" in service.log)
    assert (status_with("old"), status_with("new")) == (401, 200)


def test_open_alerts_windows_and_waiting_messages_survive_a_reload(serve, hook, hec, tmp_path):
    counting = RULE | {"threshold": {"at_least": 3, "within": "1h"}}
    renamed = {"id": "old-name", "title": "Renamed", "match": {"hook": "gone"}}
    write(tmp_path / "mine.yaml", [counting, renamed])
    hook.fault = (503, b"")
    service = serve(rules=["builtin", "../mine.yaml"], notify={"team": hook.route()}, forward={"splunk": hec.target()})
    service.send(cursor_event(), cursor_event(), hook_failure("gone"))
    eventually(lambda: hook.requests)

    write(tmp_path / "mine.yaml", [counting | {"title": "Edited"}, renamed | {"id": "new-name", "enabled": False}])
    service.reload()
    hook.fault = None
    service.send(cursor_event(), hook_failure("gone"))
    eventually(lambda: len(hook.messages) == 3)
    assert len(hook.about("old-name")) == len(hook.about("hook-failure")) == 1
    assert "Edited" in hook.about("mine")[0]
    counts = {alert["rule"]: alert["count"] for alert in service.json("alerts")}
    assert counts == {"mine": 3, "old-name": 1, "hook-failure": 2}


def test_a_changed_setting_applies_to_the_next_event_and_to_open_alerts(serve, hook, mail, hec):
    service = serve(notify={"team": hook.route(min_severity="high")})
    sent = service.send(hook_failure("unheard"), cursor_event("cloud_agent.mcp_auth_error"))
    eventually(lambda: hook.about("mcp-auth-error"))

    service.reload(
        notify={"team": hook.route(), "mail": mail.route("soc@example.com")},
        forward={"splunk": hec.target()},
        overrides={"mcp-auth-error": {"dedupe": "1s"}},
    )
    sent += service.send(hook_failure("heard"))
    (message,) = eventually(lambda: hook.about("hook-failure"))
    assert "hook=heard" in message
    eventually(lambda: mail.inboxes["soc@example.com"] and hec.ids() == sent)
    closed = eventually(lambda: [alert for alert in hec.named("forwarder.alert") if alert["state"] == "closed"])
    assert [alert["rule"] for alert in closed] == ["mcp-auth-error"]
