"""Running a command and measuring it, for the benchmarks in this folder."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    stdout: str

    def json(self) -> Any:
        return json.loads(self.stdout)


def run(command: Sequence[str | Path], folder: str | Path = ".") -> Run:
    """Ends the benchmark if the command fails."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        if status != 0:
            sys.exit(f"{command[0]} failed:\n{stderr.read()}")
        return Run(seconds, usage.ru_maxrss * 1024, stdout.read())


def absolute(text: str) -> Path:
    return Path(text).absolute()


def parser(description: str | None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("--tune", type=absolute, default="target/release/tune")
    return flags
