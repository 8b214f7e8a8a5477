"""Times `tune texel`. Run it on an idle machine, after `cargo build --release`.

python3 tools/bench_texel.py optimizers --data quiet.epd     the default fit against Adam, from zero
python3 tools/bench_texel.py optimizers --trace my.trace --copies 8 --scale 190.476
python3 tools/bench_texel.py command --data quiet.epd        the whole plain fit, on 1 and 10 copies
"""

import statistics
import tempfile
from typing import Any

import timing

CLOSE_ENOUGH = 1e-6


def reaches(history: list[Any], loss: float) -> tuple[int, float] | None:
    """The first pass within reach of `loss`, and its time."""
    steps = enumerate(history, start=1)
    return next(
        ((n, step["seconds"]) for n, step in steps if step["train_loss"] <= loss + CLOSE_ENOUGH), None
    )


def compare_optimizers(command: list[str], folder: str, epochs: int) -> None:
    command = [*command, "--from-zero", "--validation", "0", "--ridge", "0"]
    results = [timing.run(command, folder).json() for _ in range(3)]
    fits = [result["history"] for result in results]
    adam = timing.run([*command, "--optimizer", "adam", "--epochs", str(epochs)], folder).json()["history"]
    best = min(step["train_loss"] for step in fits[0] + adam)
    print(f"Loss {results[0]['train_loss']['before']:.7f} at the start, {best:.7f} at best")
    arrivals = [arrival for fit in fits if (arrival := reaches(fit, best))]
    if not arrivals:
        raise SystemExit(f"the default fit ends at {fits[0][-1]['train_loss']:.7f}, short of Adam")
    ours = statistics.median(seconds for _, seconds in arrivals)
    loading = statistics.median(result["seconds"]["load"] for result in results)
    print(f"default  {arrivals[0][0]:5} passes {ours:8.3f} s  after {loading:.3f} s of loading")
    if arrival := reaches(adam, best):
        print(f"adam     {arrival[0]:5} passes {arrival[1]:8.3f} s  {arrival[1] / ours:.1f}x")
    else:
        seconds, gap = adam[-1]["seconds"], adam[-1]["train_loss"] - best
        print(
            f"adam     {epochs:5} passes {seconds:8.3f} s  more than {seconds / ours:.1f}x: {gap:.1e} short"
        )


def time_command(command: list[str], path: str, folder: str) -> None:
    for copies in (1, 10):
        run = timing.run([*command, *[path] * copies], folder)
        result = run.json()
        positions, passes = result["positions"], result["passes"]
        print(
            f"{positions:9} positions {run.seconds:6.1f} s {run.peak_bytes / 1e6:6.0f} MB, "
            f"{run.peak_bytes / positions:.0f} bytes each, {passes} passes"
        )


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("what", choices=["optimizers", "command"])
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=timing.absolute)
    source.add_argument("--trace", type=timing.absolute)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=2000, help="the most that Adam gets")
    parser.add_argument("--scale")
    args = parser.parse_args()
    command = [str(args.tune), "texel", "--json", "--skip-games", "--no-write", "--threads", "2"]
    command += ["--scale", args.scale] if args.scale else []
    command += ["--data" if args.data else "--trace"]
    path = str(args.data or args.trace)
    with tempfile.TemporaryDirectory() as folder:
        if args.what == "optimizers":
            compare_optimizers([*command, *[path] * args.copies], folder, args.epochs)
        else:
            time_command(command, path, folder)


if __name__ == "__main__":
    main()
