"""Compares the search speed of UCI engines, or of builds of one, as ratios to the first.

python3 tools/compare_speed.py ./temper-old ./temper-new
python3 tools/compare_speed.py "/usr/games/stockfish,Use NNUE=false" target/release/temper,EvalFile=none

All search Temper's bench positions for the same number of nodes, taking turns at each. A result is
the median of the rounds, with their range. Run it on an idle machine.
"""

import argparse
import re
import statistics
import subprocess
import time
from pathlib import Path

BENCH_POSITIONS = Path(__file__).parent.parent / "engine/src/uci/bench.fen"


class Engine:
    """A running engine, with the nodes and seconds of its searches so far."""

    def __init__(self, player: str) -> None:
        self.program, *options = player.split(",")
        self.process = subprocess.Popen(
            [self.program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.nodes = 0
        self.seconds = 0.0
        self.ask("uci", "uciok")
        for option in options:
            self.ask(f"setoption name {option.replace('=', ' value ', 1)}\nisready", "readyok")

    def ask(self, commands: str, last_word: str) -> str:
        assert self.process.stdin and self.process.stdout
        print(commands, file=self.process.stdin, flush=True)
        answer = ""
        for line in self.process.stdout:
            answer += line
            if line.startswith(last_word):
                return answer
        raise SystemExit(f"{self.program} ended before {last_word}")

    def search(self, fen: str, nodes: int) -> None:
        self.ask(f"ucinewgame\nposition fen {fen}\nisready", "readyok")
        started = time.perf_counter()
        answer = self.ask(f"go nodes {nodes}", "bestmove")
        self.seconds += time.perf_counter() - started
        self.nodes += int(re.findall(r" nodes (\d+)", answer)[-1])


def nodes_per_second(players: list[str], fens: list[str], nodes: int) -> list[float]:
    engines = [Engine(player) for player in players]
    # They take turns at each position, so that a machine whose speed drifts treats all alike.
    for fen in fens:
        for engine in engines:
            engine.search(fen, nodes)
    for engine in engines:
        engine.process.communicate("quit\n")
    return [engine.nodes / engine.seconds for engine in engines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("players", nargs="+", metavar="PROGRAM[,Option=Value]")
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    fens = BENCH_POSITIONS.read_text().splitlines()
    rounds = [nodes_per_second(args.players, fens, args.nodes) for _ in range(args.repeats)]
    for index, player in enumerate(args.players):
        speed = statistics.median(speeds[index] for speeds in rounds)
        ratios = [speeds[index] / speeds[0] for speeds in rounds]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{speed:9.0f} nps  {statistics.median(ratios):.2f}x ({spread})  {player}")


if __name__ == "__main__":
    main()
