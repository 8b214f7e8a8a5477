"""Compares `tune match` with fastchess: are the games the same, and how many a second?

    python3 tools/compare_fastchess.py games --fastchess PATH --book BOOK.epd --opponent /usr/games/stockfish
    python3 tools/compare_fastchess.py speed --fastchess PATH --book BOOK.epd

Run it from the root of the checkout, after `cargo build --release`, on an idle machine.
The book is a plain EPD file. Both runners take it in order, with no adjudication.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Contest:
    fastchess: Path
    tune: Path
    book: Path
    games: int
    nodes: int
    threads: int

    def with_tune(self, first: Path, second: Path) -> list[str]:
        players = [f"{first},@name=A", f"{second},@name=B"]
        flags = f"--games {self.games} --nodes {self.nodes} --threads {self.threads}"
        flags += " --no-shuffle --no-adjudication --pgn games.pgn --runs runs"
        return [str(self.tune), "match", *players, "--book", str(self.book), *flags.split()]

    def with_fastchess(self, first: Path, second: Path) -> list[str]:
        players = ["-engine", f"cmd={first}", "name=A", "-engine", f"cmd={second}", "name=B"]
        book = ["-openings", f"file={self.book}", "format=epd", "order=sequential"]
        flags = f"-each nodes={self.nodes} -rounds {self.games // 2} -games 2 -repeat"
        flags += f" -concurrency {self.threads} -pgnout file=games.pgn"
        return [str(self.fastchess), *players, *book, *flags.split()]


def play(command: list[str]) -> tuple[float, dict[tuple[str, str], str]]:
    """The seconds that a match took, and each game's moves and result by round and White."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if finished.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{finished.stdout}{finished.stderr}")
        parts = Path(folder, "games.pgn").read_text().strip().split("\n\n")
    games = {}
    for header, movetext in zip(parts[::2], parts[1::2], strict=True):
        tags = dict(re.findall(r'\[(\w+) "(.*)"\]', header))
        moves = re.sub(r"\{[^}]*\}|\d+\.+", " ", movetext)
        games[tags["Round"], tags["White"]] = " ".join(moves.split())
    return seconds, games


def plies(games: dict[tuple[str, str], str]) -> int:
    return sum(moves.count(" ") for moves in games.values())


def compare_games(contest: Contest, engine: Path, opponent: Path) -> None:
    _, ours = play(contest.with_tune(engine, opponent))
    _, theirs = play(contest.with_fastchess(engine, opponent))
    different = [key for key in sorted(ours.keys() | theirs.keys()) if ours.get(key) != theirs.get(key)]
    print(f"{len(ours)} games, {plies(ours)} plies; {len(different)} differ from fastchess's")
    for key in different[:1]:
        sys.exit(f"round and White {key}:\n  tune      {ours.get(key)}\n  fastchess {theirs.get(key)}")


def compare_speed(contest: Contest, engine: Path, params: Path, repeats: int) -> None:
    commands = {
        "fastchess, binary": contest.with_fastchess(engine, engine),
        "tune, binary": contest.with_tune(engine, engine),
        "tune, in process": contest.with_tune(params, params),
    }
    # Taking turns spreads any drift of the machine over all three.
    rounds = [{name: play(command) for name, command in commands.items()} for _ in range(repeats)]
    baseline = None
    for name in commands:
        rates = [contest.games / results[name][0] for results in rounds]
        median = statistics.median(rates)
        baseline = baseline or median
        spread = f"{min(rates):.1f} to {max(rates):.1f}"
        played = plies(rounds[0][name][1])
        print(f"{name:18} {median:6.1f} games/s ({spread})  {median / baseline:.2f}x  {played} plies")


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["games", "speed"])
    parser.add_argument("--fastchess", type=path, required=True)
    parser.add_argument("--book", type=path, required=True)
    parser.add_argument("--opponent", type=path, default="/usr/games/stockfish")
    parser.add_argument("--binaries", type=path, default="target/release")
    parser.add_argument("--params", type=path, default="params")
    for flag, default in [("--games", 400), ("--nodes", 1000), ("--threads", 2), ("--repeats", 3)]:
        parser.add_argument(flag, type=int, default=default)
    args = parser.parse_args()
    contest = Contest(args.fastchess, args.binaries / "tune", args.book, args.games, args.nodes, args.threads)
    if args.what == "games":
        compare_games(contest, args.binaries / "temper", args.opponent)
    else:
        compare_speed(contest, args.binaries / "temper", args.params, args.repeats)


if __name__ == "__main__":
    main()
