"""Times `tune data extract` against `pgn-extract -Wepd`, and checks that its memory stays flat.

python3 tools/bench_extract.py games.pgn

The PGN is a plain file, since pgn-extract reads no other. Run it on an idle machine.
"""

import tempfile

import timing


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("pgn", type=timing.absolute)
    parser.add_argument("--pgn-extract", default="/usr/games/pgn-extract")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        theirs = timing.run([args.pgn_extract, "-s", "-Wepd", "-o", "theirs.epd", args.pgn], folder)
        print(f"pgn-extract   {theirs.seconds:6.1f} s")
        for copies in (1, 10):
            flags = ["--out", "ours.epd", "--threads", "2", "--json"]
            ours = timing.run([args.tune, "data", "extract", *[args.pgn] * copies, *flags], folder)
            print(
                f"tune, {copies:2} copies{ours.seconds:5.1f} s  {copies * theirs.seconds / ours.seconds:.1f}x"
                f"  {ours.peak_bytes / 1e6:.0f} MB  {ours.json()['games']} games"
            )


if __name__ == "__main__":
    main()
