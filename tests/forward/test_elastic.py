import logging

import pytest

from forwarder.units import MINUTE
from tests.support.process import cursor_event, hook_failure, ids_of


def test_a_document_is_in_the_common_schema(stored, bulk):
    stored.keep(hook_failure(time="2027-01-02T03:04:05.678901234Z"))
    stored.carry(bulk.target())
    (document,) = bulk.documents.values()
    assert document["@timestamp"] == "2027-01-02T03:04:05.678Z"
    assert document["event"]["action"] == "cursor.hook.execution_complete"
    assert document["user"]["email"] == "dev1@example.com"
    assert document["labels"]["cursor_hook_outcome"] == "failed"
    assert bulk.events == stored.events()


def test_a_lost_reply_leaves_one_copy_and_no_reject(stored, bulk, caplog):
    stored.keep(*(events := [cursor_event(), cursor_event(attributes={"cursor.event.id": "long" * 200})]))
    bulk.keep = lambda event: setattr(bulk, "lose_replies", True) or event
    stored.carry(bulk.target(), meanwhile=lambda: setattr(bulk, "lose_replies", False))
    assert sum(request.method == "POST" for request in bulk.requests) == 2
    assert (bulk.ids(), stored.rejects()) == (ids_of(events), [])
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


@pytest.mark.parametrize(
    "fault",
    [
        (429, "es_rejected_execution_exception"),
        (403, "cluster_block_exception"),
        (404, "index_not_found_exception"),
        (400, "index_closed_exception"),
        (503, "unavailable_shards_exception"),
    ],
)
def test_only_the_items_that_failed_are_tried_again(stored, bulk, fault):
    stored.keep(*(events := [cursor_event() for _ in range(3)]))
    offered, end = [], stored.now + MINUTE
    first, second, third = ids_of(events)
    bulk.item_fault = lambda event: (
        offered.append(event["id"]) or (event["id"] == second and stored.now < end and fault)
    )
    stored.carry(bulk.target())
    assert (bulk.ids(), stored.rejects()) == ([first, third, second], [])
    assert set(offered[3:]) == {second}


def test_an_event_in_the_failure_store_is_a_reject(stored, bulk):
    stored.keep(cursor_event(), cursor_event())
    stores, diverts = {"create": {"status": 201}}, {"create": {"status": 201, "failure_store": "used"}}
    bulk.answer = lambda request: (200, {"items": [stores, diverts][-request.body.count(b'"create"') :]})
    stored.carry(bulk.target())
    assert ["failure store" in reject.reason for reject in stored.rejects()] == [True]
