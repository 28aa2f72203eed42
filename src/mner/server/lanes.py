"""A lane runs the model on a thread of its own, first come first served, and joins the jobs that wait into one call."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

GATHER_SECONDS, GATHER_ROUNDS = 0.002, 8


@dataclass(eq=False)
class Job:
    call: Callable[[list[Any]], list[Any]]  # one result an item
    items: list[Any]
    key: str | None = None  # jobs with the same key have the same call, and can share it
    weight: int = 1
    done: asyncio.Future[list[Any]] = field(default_factory=asyncio.Future)


class Lane:
    """`capacity` is the weight up to which jobs are joined."""

    def __init__(self, capacity: int, on_batch: Callable[[int], None]) -> None:
        self.capacity, self.on_batch = capacity, on_batch
        self.waiting: list[Job] = []
        self.thread = ThreadPoolExecutor(1, "mner")
        self.worker: asyncio.Task[None] | None = None

    async def run(self, job: Job) -> list[Any]:
        """A job that is cancelled while it waits is never run."""
        self.waiting.append(job)
        if self.worker is None or self.worker.done():
            self.worker = asyncio.create_task(self._work())
        try:
            return await job.done
        finally:
            if job in self.waiting:
                self.waiting.remove(job)

    async def _work(self) -> None:
        while self.waiting:
            for _ in range(GATHER_ROUNDS):  # while requests keep coming: clients just answered send their next
                before = len(self.waiting)
                await asyncio.sleep(GATHER_SECONDS)
                if len(self.waiting) == before:
                    break
            if self.waiting:
                await self._answer(self._next_batch())

    def _next_batch(self) -> list[Job]:
        """The oldest job, and those that can join it."""
        first, *others = self.waiting
        batch, weight, self.waiting = [first], first.weight, []
        for job in others:
            if first.key is not None and job.key == first.key and weight + job.weight <= self.capacity:
                batch.append(job)
                weight += job.weight
            else:
                self.waiting.append(job)
        return batch

    async def _answer(self, batch: list[Job]) -> None:
        """A call that fails is made again in halves, until the job at fault is alone."""
        items = [item for job in batch for item in job.items]
        try:
            results = iter(await asyncio.get_running_loop().run_in_executor(self.thread, batch[0].call, items))
        except Exception as error:
            if len(batch) > 1:
                await self._answer(batch[: len(batch) // 2])
                await self._answer(batch[len(batch) // 2 :])
            elif not batch[0].done.cancelled():
                batch[0].done.set_exception(error)
            return
        self.on_batch(len(items))
        for job in batch:
            own = list(islice(results, len(job.items)))
            if not job.done.cancelled():
                job.done.set_result(own)
