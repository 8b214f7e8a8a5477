"""How the time and memory of reading and writing an author's source grow, up to the stated limits.

python3 tools/bench_write_back.py target/release/tune
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FEW_CONSTANTS = 2_000
MOST_CONSTANTS = 20_000
NETWORK_NUMBERS = 5_000_000


def measure(tune: Path, folder: Path, command: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([tune, *command.split()], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"`tune {command}` failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def make_project(folder: Path, constants: int) -> None:
    """A source whose constants are each named in tune.toml, and a run that changes them all."""
    weights = [f"eval.c:Weight{index}" for index in range(constants)]
    (folder / "tune.toml").write_text(f"weights = {json.dumps(weights)}\n")
    for side, value in ("new", 10), ("old", 9):
        source = "".join(f"const int Weight{index} = {value};\n" for index in range(constants))
        stored = {"version": 1, "config": {"version": 1, "weights": weights}, "files": {"eval.c": source}}
        (folder / "run" / side).mkdir(parents=True, exist_ok=True)
        (folder / "run" / side / "source.json").write_text(json.dumps(stored))
        (folder / "eval.c").write_text(source)


def main(tune: Path, folder: Path) -> None:
    for command in "params show", "params apply run":
        seconds = []
        for constants in FEW_CONSTANTS, MOST_CONSTANTS:
            make_project(folder, constants)
            seconds.append(measure(tune, folder, command)[0])
        few, most = seconds
        print(
            f"{command}: {most:.2f} s for {MOST_CONSTANTS} constants, {most / few:.1f} times {FEW_CONSTANTS}"
        )
    make_project(folder, 1)
    with (folder / "eval.c").open("a") as source:
        source.write("const short Network[] = {")
        source.writelines(f"{index % 97}," for index in range(NETWORK_NUMBERS))
        source.write("};\n")
    megabytes = (folder / "eval.c").stat().st_size / 1e6
    for command in "params show", "params apply run":
        taken, peak = measure(tune, folder, command)
        print(f"{command}: {taken:.2f} s and {peak:.0f} MB for one constant in a file of {megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
