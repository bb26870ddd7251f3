import re
from random import Random

import pytest

from forwarder import evidence
from forwarder.admin.timeline import PAGE, timeline
from forwarder.events.catalog import load_catalog
from forwarder.otlp.encode import encode
from forwarder.store import log, open_store
from tests.support.console import command, envelope, failed_hook, in_conversation, row
from tests.support.stored import Stored


@pytest.fixture
def shown(service, admin):
    """The timeline of these events, beside an alert at second 0 of their conversation."""

    def send(conversation, *events):
        assert service.post(encode([failed_hook(conversation), *events])).status == 200
        return admin.get(admin.alert_about(f"Hook {conversation} ")).part("timeline")

    return send


def commands(page):
    return [text.split()[-1] for text in page.rows() if "shell_command" in text]


def test_a_turn_is_in_sequence_order_whatever_its_times_and_the_next_counts_afresh(shown):
    places = [("c", 1, "first", 30), ("a", 2, "first", "4"), ("b", 3, "first", 10), ("e", 4, "next", 1)]
    events = [command("ordered", time, text, turn__id=turn, event__sequence=n) for text, time, turn, n in places]
    events.append(command("ordered", 5, "d", turn__id="next", event__sequence=0))
    assert commands(shown("ordered", *events[::-1], command("elsewhere", 2, "x"))) == list("abcde")


def test_the_records_of_one_tool_call_are_together(shown):
    names = ["a1", "b1", "a2", "c1", "b2"]
    events = [command("grouped", n, name, tool_call__id=name[0]) for n, name in enumerate(names, 1)]
    assert commands(shown("grouped", *events)) == sorted(names)


def test_content_reasoning_and_empty_rows_are_hidden_before_paging(shown):
    """Were they dropped after the cut, they would fill the page and leave it empty."""
    filler = [
        event
        for n in range(1, PAGE + 1)
        for event in [
            row("hidden", n, "private reasoning", kind="thinking"),
            row("hidden", n),
            row("hidden", n, "private prompt", role="user"),
            in_conversation("hidden", "conversation.assistant_message", n, body="private reply"),
        ]
    ]
    reply = row("hidden", 200, "private reply", llm_call=envelope("large", 200, 1, 2, 3))
    result = row("hidden", 201, "private result", role="tool", tool_call_id="one")
    page = shown("hidden", *filler, reply, result, command("hidden", 202, "last"))
    assert [text.split()[0] for text in page.rows()] == [
        "hook.execution_complete",
        "large",
        "llm.row",
        "grok_bot.shell_command",
    ]
    assert "private" not in page.html and "401 rows hidden" in page.text and not page.link("next")


def test_a_turns_wall_time_stands_beside_its_calls_and_includes_those_that_were_wasted(shown):
    failed = envelope("failing", 2, 4000, 0, 0, prompt=1, error_message="overloaded")
    rolled_back = envelope("dropped", 6, 500, 0, 500, prompt=1, attempt=2)
    first = envelope("large", 7, 1000, 2000, 500, prompt=1, attempt=3)
    last = envelope("large", 20, 500, 0, 1500, aux_calls=[envelope("compactor", 15, 500, 0, 500, kind="aux")])
    page = shown(
        "timed",
        row("timed", 6, kind="error_response", llm_call=failed),
        row("timed", 7, kind="model_route_notice", discarded_llm_calls=[rolled_back]),
        *(row("timed", 22, llm_call=call) for call in (first, last, last)),
        row("timed", 62, llm_call=envelope("large", 61, 100, 0, 900, prompt=60)),
    )
    assert "Wall time 21.0 s wait 6.5 s reasoning 2.0 s output 3.0 s tools and set-up 9.5 s" in page.text
    assert re.findall(r"Wall time (\S+)", page.text) == ["21.0", "2.0"]
    assert page.rows()[1:7] == [
        "failing round 1 failed 4.0 s",
        "llm.row assistant failed",
        "dropped round 1 discarded 1.0 s",
        "large round 1 3.5 s",
        "compactor aux 1.0 s",
        "large round 2 2.0 s",
    ]
    bars = re.findall(r'<rect class="(\w+)" x="(\d+)" width="(\d+)"', page.html)
    assert "wait 0 1000 reasoning 1000 2000 output 3000 500" in " ".join(map(" ".join, bars))


def test_no_timing_is_made_up_for_an_old_row_a_malformed_call_or_an_unseen_prompt(shown):
    malformed = envelope("odd", 2, 1, 1, 1, ms={"total": "long"})
    calls = [row("untimed", 9, llm_call=call) for call in (malformed, envelope("large", 5, 500, 0, 500))]
    page = shown("untimed", row("untimed", 1, "an old reply"), *calls)
    assert page.rows()[1:3] == ["llm.row assistant", "odd round 2 not timed: a duration is missing or negative"]
    assert "Wall time at least 1.0 s" in page.text


def test_each_hit_leads_to_its_own_conversation(service, admin):
    hits = [failed_hook("shared"), failed_hook("shared", 1)]
    hits[1]["attributes"]["cursor.conversation.id"] = "second"
    service.send(*hits, command("second", 2, "theirs"), command("second", -86_400, "yesterday"))
    alert = admin.alert_about("Hook shared")
    link = re.findall(r'href="(\?event=\d+)', admin.get(alert).html)[1]
    page = admin.get(alert + link)
    assert (commands(admin.get(alert)), commands(page)) == ([], ["theirs"])
    assert commands(admin.get(alert + page.link("prev"))) == ["yesterday"]


@pytest.mark.parametrize("limits", [{}, {"MAX_EVENTS": 30}, {"MAX_BLOCKS": 3}, {"MAX_WORK": 300_000}])
def test_paging_reaches_every_event_once_however_little_one_look_may_read(place, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(evidence, name, value)
    random, catalog, count = Random(1), load_catalog(), 300
    with open_store(place) as store:
        stored, batch = Stored(store), []
        for n in range(count):
            batch += [command("long", n, str(n)), row("long", n, kind="thinking"), command("other", n, "x")]
            while batch and (random.random() < 0.2 or n == count - 1):
                cut = random.randint(1, len(batch))
                stored.keep(*batch[:cut])
                del batch[:cut]

        def walk(at, side):
            while at:
                page = stored.read(timeline, catalog, "long", (), at, side)
                yield [int(one.event["command"]) for _, steps in page.turns for step in steps for one in step]
                at = page.earlier if side == "before" else page.later

        forwards, backwards = list(walk(1, "after")), list(walk(stored.read(log.newest), "before"))
    assert [n for page in forwards for n in page] == list(range(1, count))
    assert [n for page in backwards[::-1] for n in page] == list(range(count))
    assert max(map(len, forwards + backwards)) <= PAGE
