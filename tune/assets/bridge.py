"""Carries games between `tune` and a Dask cluster. `tune --cluster` runs it; it is not for use alone.

Each line on stdin asks for something, and each line on stdout reports something, as a JSON object.
What a game is, and what its result means, is `tune`'s affair.
"""

import asyncio
import concurrent.futures
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, Worker, WorkerPlugin, get_worker

CONNECT_SECONDS = 5
POLL_SECONDS = 1
LAST_WORDS = 400
# A game that is lost this often may be what ends its workers.
MAX_LOSSES = 10
INSTALL_ATTEMPTS = 5
# The statuses of a process that was ended from outside: SIGHUP, SIGINT, SIGKILL and SIGTERM.
ENDED_FROM_OUTSIDE = (-1, -2, -9, -15)


class LostGameError(Exception):
    """The game was cut off, through no fault of the worker or of the game."""


def store_of(worker: Worker) -> Path:
    return Path(worker.local_directory, "temper")


class File(WorkerPlugin):
    """Puts a file on every worker, those that join later included, under its hash."""

    def __init__(self, digest: str, content: bytes) -> None:
        self.digest = digest
        self.content = content

    def setup(self, worker: Worker) -> None:
        path = store_of(worker) / self.digest
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            draft = path.with_suffix(".part")
            draft.write_bytes(self.content)
            draft.chmod(0o700)
            draft.replace(path)
        self.content = b""


class Players(WorkerPlugin):
    """One `tune worker` process for each thread of a worker, kept from game to game."""

    def __init__(self, tune: str) -> None:
        self.tune = tune
        self.processes: dict[int, subprocess.Popen[str]] = {}
        self.leaving = False

    def setup(self, worker: Worker) -> None:
        self.store = store_of(worker)
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed in teardown)

    def teardown(self, worker: Worker) -> None:
        self.leaving = True
        for process in list(self.processes.values()):
            assert process.stdin
            # It ends, with its engines, when its input does.
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.wait()
        self.errors.close()

    def play(self, game: str) -> str:
        if self.leaving:
            raise LostGameError("its worker left")
        thread = threading.get_ident()
        if thread not in self.processes:
            command = [str(self.store / self.tune), "worker", str(self.store)]
            pipe = subprocess.PIPE
            self.processes[thread] = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=self.errors, encoding="utf-8"
            )
        process = self.processes[thread]
        assert process.stdin and process.stdout
        with contextlib.suppress(BrokenPipeError, ValueError):
            print(game, file=process.stdin, flush=True)
        if (record := process.stdout.readline()).endswith("\n"):
            return record
        status = self.processes.pop(thread).wait()
        if self.leaving or status in ENDED_FROM_OUTSIDE:
            raise LostGameError(f"`tune` was ended, with status {status}")
        self.errors.seek(0)
        said = self.errors.read()[-LAST_WORDS:].decode(errors="replace").strip()
        raise OSError(f"`tune` ended with status {status}: {said}")


def play_on_worker(players: str, game: str) -> dict[str, str]:
    worker = get_worker()
    # A class that came by pickle has no identity to check against.
    plugin: Any = worker.plugins[players]
    try:
        return {"record": plugin.play(game)}
    except LostGameError as error:
        return {"lost": str(error)}
    except OSError as error:
        return {"worker": worker.address, "cause": f"{error} ({sys.platform})"}


def report(**message: object) -> None:
    with contextlib.suppress(BrokenPipeError):
        print(json.dumps(message), flush=True)


class Bridge:
    def __init__(self, client: Client) -> None:
        self.client = client
        # Runs that share a cluster must not remove each other's plugins.
        self.name = f"temper-{uuid.uuid4().hex}"
        self.plugins: list[str] = []
        self.games: set[asyncio.Task[None]] = set()
        self.threads: dict[str, int] = {}
        self.unfit: set[str] = set()
        self.has_played = False

    async def serve(self) -> None:
        await self.count_threads()
        watch = asyncio.create_task(self.watch())
        while line := await asyncio.to_thread(sys.stdin.buffer.readline):
            match json.loads(line):
                case {"file": {"hash": digest, "path": path}}:
                    await self.install(File(digest, Path(path).read_bytes()), f"{self.name}-{digest}")
                case {"start": {"tune": digest}}:
                    await self.install(Players(digest), self.name)
                case {"play": {"id": number, "game": game}}:
                    task = asyncio.create_task(self.play(number, game))
                    self.games.add(task)
                    task.add_done_callback(self.games.discard)
                case "cancel":
                    self.cancel()
        watch.cancel()
        self.cancel()

    async def remove_plugins(self) -> None:
        """Side by side, since each removal waits for workers that may be gone."""
        removals = [self.client.unregister_worker_plugin(name) for name in self.plugins]
        await asyncio.gather(*removals, return_exceptions=True)

    async def install(self, plugin: WorkerPlugin, name: str) -> None:
        self.plugins.append(name)
        for _ in range(INSTALL_ATTEMPTS - 1):
            # It fails if a worker dies meanwhile.
            with contextlib.suppress(OSError):
                await self.client.register_plugin(plugin, name=name)
                return
            await asyncio.sleep(POLL_SECONDS)
        await self.client.register_plugin(plugin, name=name)

    def cancel(self) -> None:
        for task in self.games:
            task.cancel()

    def fit_workers(self) -> list[str]:
        return [worker for worker in self.threads if worker not in self.unfit]

    async def count_threads(self) -> None:
        self.threads = await self.client.nthreads()
        report(threads=sum(self.threads[worker] for worker in self.fit_workers()))

    async def watch(self) -> None:
        try:
            while True:
                await asyncio.sleep(POLL_SECONDS)
                await self.count_threads()
        except Exception as error:  # noqa: BLE001 (Dask has many ways to say so)
            report(failed=f"lost the scheduler: {error!r}")

    async def play(self, number: int, game: str) -> None:
        try:
            losses = 0
            while "record" not in (answer := await self.submit(number, game)):
                if "worker" in answer:
                    await self.leave_out(answer["worker"], answer["cause"])
                elif "lost" in answer and (losses := losses + 1) == MAX_LOSSES:
                    raise OSError(f"it was lost {losses} times; the last time, {answer['lost']}")
            self.has_played = True
            report(played={"id": number, "record": answer["record"]})
        except Exception as error:  # noqa: BLE001 (whatever it is, the user must hear of it)
            report(failed=f"a game could not be played: {error}")

    async def submit(self, number: int, game: str) -> dict[str, str]:
        """The worker's answer; or none, if the game is to be sent again."""
        while self.unfit and not self.fit_workers():
            await asyncio.sleep(POLL_SECONDS)
        # Dask cannot exclude a worker, so the task is tied to the others.
        workers = self.fit_workers() if self.unfit else None
        future = self.client.submit(
            play_on_worker,
            self.name,
            game,
            pure=False,
            priority=-number,
            workers=workers,
            allow_other_workers=False,
        )
        answer: asyncio.Future[dict[str, str]] = asyncio.ensure_future(future)
        try:
            while not (await asyncio.wait([answer], timeout=POLL_SECONDS if workers else None))[0]:
                if self.threads.keys().isdisjoint(workers or ()):
                    return {}
            return answer.result()
        except KilledWorker:
            return {"lost": "its worker died"}
        except concurrent.futures.CancelledError:
            return {"lost": "the cluster was restarted"}
        finally:
            answer.cancel()
            future.release()

    async def leave_out(self, worker: str, cause: str) -> None:
        if worker not in self.unfit:
            self.unfit.add(worker)
            report(warning=f"worker {worker} cannot play, and is left out: {cause}")
            await self.count_threads()
        if not self.fit_workers() and not self.has_played:
            raise OSError(f"no worker can play; {worker}: {cause}")


async def main(address: str) -> None:
    try:
        client = Client(address, asynchronous=True, timeout=CONNECT_SECONDS)
        # Dask's own limit does not cover a port that accepts and then says nothing.
        await asyncio.wait_for(asyncio.shield(client), CONNECT_SECONDS + 1)
    except Exception as error:  # noqa: BLE001 (a bad address, a refusal, a certificate)
        report(failed=f"no Dask scheduler answers: {str(error) or 'timed out'}")
        return
    bridge = Bridge(client)
    try:
        try:
            await bridge.serve()
        finally:
            await bridge.remove_plugins()
        await client.close()
    except Exception as error:  # noqa: BLE001 (as above)
        report(failed=repr(error))


if __name__ == "__main__":
    # `tune` deals with Ctrl-C, and then closes our input.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    asyncio.new_event_loop().run_until_complete(main(sys.argv[1]))
    # A thread may still be waiting for input.
    os._exit(0)
