import asyncio

from forwarder.service import tasks
from forwarder.troubles import Troubles


def test_a_task_that_dies_is_reported_and_restarted(monkeypatch):
    monkeypatch.setattr(tasks, "pause", lambda *_: 0)
    troubles, starts = Troubles(lambda: 0), []

    async def main():
        crew, recovered = tasks.Crew(troubles), asyncio.Event()

        async def work():
            starts.append(1)
            if len(starts) < 3:
                raise KeyError("private words")
            recovered.set()
            await asyncio.Future()

        await crew.assign({"sorter": tasks.Job(work)})
        await asyncio.wait_for(recovered.wait(), 20)
        await crew.assign({})

    asyncio.run(main())
    (report,) = troubles.take_due()
    assert (report["event"], report["attributes"]["task"], report["attributes"]["count"]) == (
        "forwarder.task_failed",
        "sorter",
        2,
    )
    assert "private words" not in str(report)
