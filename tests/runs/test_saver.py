import asyncio
import threading

from evenhand.records import Design, Exclusion, Run
from evenhand.runs.asking import saver


def test_calls_held_back_by_a_slow_write_all_go_on_when_it_ends(store, monkeypatch):
    written, slow = [], threading.Event()

    def write(self, batch):
        slow.wait()
        written.append(len(batch.exclusions))

    monkeypatch.setattr(saver, "_MAX_AGE", -1)
    monkeypatch.setattr(saver.Saver, "_write", write)

    async def main():
        saving = saver.Saver(store, Run("trial", "triage", Design(())))

        async def call():
            await saving.keep_up()
            saving.batch.exclusions.append(Exclusion("case", "rule"))

        await call()
        first = asyncio.ensure_future(saving.flush())
        calls = asyncio.gather(*(call() for _ in range(64)))
        await asyncio.sleep(0.01)
        waiting = not saving.batch.exclusions
        # A batch that was taken is written even if whoever asked for that is cancelled.
        first.cancel()
        slow.set()
        await calls
        await saving.flush()
        return waiting

    assert asyncio.run(main())
    assert written == [1, 64]
