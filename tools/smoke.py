#!/usr/bin/env python3
"""Tries each kind of work once with built binaries, on whichever system they are for.

    tools/smoke.py target/release
    tools/smoke.py target/x86_64-pc-windows-gnu/release --runner wine --same-as target/release/temper

It needs make and a C compiler that `tune` can start, for the example engine.
"""

import argparse
import json
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
POSITIONS = 4000
INTERRUPTED = 130
PATIENCE_SECONDS = 300


def require(holds: object, claim: str) -> None:
    print(f"{'ok' if holds else 'FAILED'}: {claim}", flush=True)
    if not holds:
        sys.exit(1)


def output_of(command: list[str], folder: Path) -> tuple[str, str]:
    """Its standard output, and its messages."""
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    messages = done.stderr.decode(errors="replace")
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} ended with {done.returncode}:\n{messages}")
    return done.stdout.decode(), messages


def bench_nodes(temper: list[str], eval_file: str) -> int:
    output, _ = output_of(
        [*temper, f"setoption name EvalFile value {eval_file}", "bench", "quit"], REPOSITORY
    )
    return int(output.splitlines()[-1].split()[0])


class Tune:
    """The `tune` command, at work in one folder."""

    def __init__(self, command: list[str], folder: Path) -> None:
        self.command = command
        self.folder = folder
        self.last_messages = ""

    def run(self, line: str) -> dict[str, Any]:
        output, self.last_messages = output_of([*self.command, *shlex.split(line), "--json"], self.folder)
        result: dict[str, Any] = json.loads(output)
        return result

    def interrupt(self, line: str, once_there_is: str) -> int:
        """Stops the command as Ctrl-C would, and gives its exit status."""
        flags, stop = 0, signal.SIGINT
        if sys.platform == "win32":
            flags, stop = subprocess.CREATE_NEW_PROCESS_GROUP, signal.CTRL_BREAK_EVENT
        command = [*self.command, *shlex.split(line)]
        with subprocess.Popen(
            command, cwd=self.folder, stderr=subprocess.DEVNULL, creationflags=flags
        ) as process:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while (
                process.poll() is None
                and time.monotonic() < deadline
                and not (self.folder / once_there_is).exists()
            ):
                time.sleep(0.05)
            time.sleep(1)
            process.send_signal(stop)
        return process.returncode


def try_temper(tune: Tune) -> None:
    shutil.copytree(REPOSITORY / "params", tune.folder / "params")
    shutil.copytree(REPOSITORY / "data/untuned", tune.folder / "untuned")
    tune.run("params import untuned")
    weights = tune.folder / "params/eval.json"
    before = weights.read_bytes()
    fit = tune.run(
        "texel --data quiet.epd --teacher none --only material tempo --from-zero --skip-games --force"
    )
    require(fit["written"] and weights.read_bytes() != before, "a Texel fit is written back")
    tune.run("params restore runs/texel-0001")
    require(weights.read_bytes() == before, "restore gives back the same bytes")

    spsa = "spsa --only history_bonus* --nodes 200 --iterations 150 --seed 1 --skip-games --no-write"
    status = tune.interrupt(spsa, once_there_is="runs/spsa-0001/settings.json")
    require(status == INTERRUPTED, f"SPSA stops on Ctrl-C, with the status {status}")
    resumed = tune.run("spsa --resume runs/spsa-0001")
    require(resumed["parameters"] == tune.run(spsa)["parameters"], "resumed, it ends as an unbroken run does")

    trained = tune.run("nnue --data quiet.epd --width 32 --validation 0.2 --epochs 0 --skip-games --no-write")
    require(trained["checks"][0]["passed"], f"a network is trained: {trained['checks'][0]['detail']}")


def try_example_engine(tune: Tune) -> None:
    source = tune.folder / "my src/eval.c"
    before = source.read_bytes()
    found = tune.run("init")
    require(
        "my src/eval.c:Material" in found["weights"],
        f"init finds {found['numbers']} weights, built by {found['build']}",
    )
    fit = tune.run(
        "texel --data ../quiet.epd --teacher none --only Material --from-zero --skip-games --force"
    )
    require(fit["written"] and source.read_bytes() != before, "a fit is written into the source")
    require("takes a build" not in tune.last_messages, "its probes patch the program")
    played = tune.run("match . runs/texel-0001/old --nodes 300 --games 6")
    require(played["games"] == 6 and not played["forfeits"], "its two versions play a match")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binaries", type=Path, help="the folder that holds tune and temper")
    parser.add_argument("--runner", default="", help="the emulator that starts them, with its arguments")
    parser.add_argument("--same-as", type=Path, help="a temper of this system, whose benches must be equal")
    arguments = parser.parse_args()
    suffix = ".exe" if (arguments.binaries / "tune.exe").exists() else ""
    tune, temper = (
        [*shlex.split(arguments.runner), str((arguments.binaries / (name + suffix)).resolve())]
        for name in ("tune", "temper")
    )
    for eval_file in ("none", "network"):
        nodes = bench_nodes(temper, eval_file)
        expected = bench_nodes([str(arguments.same_as.resolve())], eval_file) if arguments.same_as else None
        require(
            nodes == expected if expected else nodes > 0,
            f"bench searches {nodes} nodes with EvalFile={eval_file}",
        )
    with tempfile.TemporaryDirectory() as scratch:
        # The space and the ampersand try the quoting.
        folder = Path(scratch) / "Tom & Jo"
        shutil.copytree(REPOSITORY / "tools/example-engine", folder / "ember/my src")
        lines = (REPOSITORY / "data/quiet.epd").read_bytes().splitlines(keepends=True)
        (folder / "quiet.epd").write_bytes(b"".join(lines[:POSITIONS]))
        try_temper(Tune(tune, folder))
        try_example_engine(Tune(tune, folder / "ember"))


if __name__ == "__main__":
    main()
