import asyncio
import threading

from forwarder.admin.worker import MAX_WAITING, Busy, Worker


def test_pages_share_one_thread_off_the_event_loop_and_a_crowd_is_turned_away():
    async def crowd():
        worker = Worker()
        visits = [worker.run(threading.get_ident) for _ in range(MAX_WAITING + 1)]
        return await asyncio.gather(*visits, return_exceptions=True), await worker.run(threading.get_ident)

    (*served, refused), later = asyncio.run(crowd())
    assert set(served) == {later} != {threading.get_ident()}
    assert isinstance(refused, Busy)
