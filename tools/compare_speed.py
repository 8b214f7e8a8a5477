"""Compares the search speed of UCI engines, or of builds of one, by medians of alternating runs.

python3 tools/compare_speed.py ./temper-old ./temper-new
python3 tools/compare_speed.py "/usr/games/stockfish,Use NNUE=false" target/release/temper,EvalFile=none

All search Temper's bench positions for the same number of nodes. Run it on an idle machine.
"""

import argparse
import re
import statistics
import subprocess
import time
from pathlib import Path

BENCH_POSITIONS = Path(__file__).parent.parent / "engine/src/uci/bench.fen"


def nodes_per_second(player: str, fens: list[str], nodes: int) -> float:
    program, *options = player.split(",")
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:

        def ask(commands: str, last_word: str) -> str:
            assert engine.stdin and engine.stdout
            print(commands, file=engine.stdin, flush=True)
            answer = ""
            for line in engine.stdout:
                answer += line
                if line.startswith(last_word):
                    return answer
            raise SystemExit(f"{program} ended before {last_word}")

        ask("uci", "uciok")
        for option in options:
            ask(f"setoption name {option.replace('=', ' value ', 1)}\nisready", "readyok")
        searched, seconds = 0, 0.0
        for fen in fens:
            ask(f"ucinewgame\nposition fen {fen}\nisready", "readyok")
            started = time.perf_counter()
            answer = ask(f"go nodes {nodes}", "bestmove")
            seconds += time.perf_counter() - started
            searched += int(re.findall(r" nodes (\d+)", answer)[-1])
        engine.communicate("quit\n")
    return searched / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("players", nargs="+", metavar="PROGRAM[,Option=Value]")
    parser.add_argument("--nodes", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    fens = BENCH_POSITIONS.read_text().splitlines()
    rounds = [[nodes_per_second(it, fens, args.nodes) for it in args.players] for _ in range(args.repeats)]
    baseline = statistics.median(speeds[0] for speeds in rounds)
    for player, speeds in zip(args.players, zip(*rounds, strict=True), strict=True):
        median = statistics.median(speeds)
        print(
            f"{median:9.0f} nps ({min(speeds):.0f} to {max(speeds):.0f})  {median / baseline:.2f}x  {player}"
        )


if __name__ == "__main__":
    main()
