"""Compares `tune match` with fastchess: are the games the same, and how many a second?

    python3 tools/compare_fastchess.py games --fastchess PATH --line '-engine cmd=/abs/a -engine ...'
    python3 tools/compare_fastchess.py speed --fastchess PATH --book BOOK.epd

Run it from the root of the checkout, after `cargo build --release`, on an idle machine.
`games` gives both runners one line, which needs absolute paths, fixed nodes and sequential openings.
`speed` has both take a plain EPD book in order, with no adjudication.
"""

import argparse
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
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


@dataclass(frozen=True)
class Game:
    white: str
    black: str
    start: str
    moves: str
    termination: str


def play(command: list[str]) -> tuple[float, Counter[Game]]:
    """The seconds that a match took, and its games."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if finished.returncode != 0:
            sys.exit(f"{command[0]} failed:\n{finished.stdout}{finished.stderr}")
        parts = Path(folder, "games.pgn").read_text().strip().split("\n\n")
    games: Counter[Game] = Counter()
    for header, movetext in zip(parts[::2], parts[1::2], strict=True):
        tags = dict(re.findall(r'\[(\w+) "(.*)"\]', header))
        moves = " ".join(re.sub(r"\{[^}]*\}|\d+\.+", " ", movetext).split())
        # The runners spell castling and en passant rights differently.
        start = " ".join(tags.get("FEN", "").split()[:2])
        games[Game(tags["White"], tags["Black"], start, moves, tags["Termination"])] += 1
    return seconds, games


def plies(games: Counter[Game]) -> int:
    return sum(game.moves.count(" ") for game in games.elements())


def compare_games(fastchess: Path, tune: Path, line: str) -> None:
    arguments = [*shlex.split(line), "-pgnout", "file=games.pgn", "notation=san"]
    _, ours = play([str(tune), "match", *arguments, "--runs", "runs"])
    _, theirs = play([str(fastchess), *arguments])
    endings = Counter(game.termination for game in ours.elements())
    print(f"{ours.total()} games, {plies(ours)} plies, endings {dict(endings)}")
    print(f"fastchess played {theirs.total()}, of which {(ours & theirs).total()} are the same")
    if ours != theirs:
        sys.exit(f"only tune: {list(ours - theirs)[:1]}\nonly fastchess: {list(theirs - ours)[:1]}")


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
    parser.add_argument("--line", help="for games")
    parser.add_argument("--book", type=path, help="for speed")
    parser.add_argument("--binaries", type=path, default="target/release")
    parser.add_argument("--params", type=path, default="params")
    for flag, default in [("--games", 400), ("--nodes", 1000), ("--threads", 2), ("--repeats", 3)]:
        parser.add_argument(flag, type=int, default=default)
    args = parser.parse_args()
    tune = args.binaries / "tune"
    if args.what == "games" and args.line:
        compare_games(args.fastchess, tune, args.line)
    elif args.what == "speed" and args.book:
        contest = Contest(args.fastchess, tune, args.book, args.games, args.nodes, args.threads)
        compare_speed(contest, args.binaries / "temper", args.params, args.repeats)
    else:
        parser.error("games needs --line, and speed needs --book")


if __name__ == "__main__":
    main()
