"""Counts what a file of the public test data holds, with none of tune's code."""

import io
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import chess.pgn

FINISHED = ("1-0", "0-1", "1/2-1/2")
# python-chess would take minutes over more than this.
MOST_BYTES_FOR_PYTHON = 1_000_000
LABEL = re.compile(r'c9 "([^"]+)"|\[([01]\.\d)\]|\|(White|Black|Draw)|^([01](?:\.\d+)?) ')
OUTCOMES = {
    **dict.fromkeys(["1-0", "1.0", "1", "White"], "wins"),
    **dict.fromkeys(["1/2-1/2", "0.5", "Draw"], "draws"),
    **dict.fromkeys(["0-1", "0.0", "0", "Black"], "losses"),
}


def by_python_chess(text):
    stream, lengths = io.StringIO(text), []
    while (game := chess.pgn.read_game(stream)) is not None:
        if game.headers["Result"] in FINISHED and game.board().uci_variant == "chess":
            moves = [*game.mainline_moves(), chess.Move.null()]
            lengths.append(moves.index(chess.Move.null()))
    return lengths


def by_pgn_extract(content):
    command = ["/usr/games/pgn-extract", "-s", "--plycount", "--nobadresults", "--fixresulttags", "-C", "-V"]
    text = subprocess.run(command, input=content, capture_output=True, check=True).stdout.decode("latin-1")
    games = re.findall(r'\[Result "([^"]*)"\].*?\[PlyCount "(\d+)"\]', text, flags=re.DOTALL)
    return [int(plies) for result, plies in games if result in FINISHED]


def count(name, content):
    if ".pgn" in name:
        is_small = len(content) <= MOST_BYTES_FOR_PYTHON
        text = content.decode("utf-8-sig", errors="replace")
        lengths = by_python_chess(text) if is_small else by_pgn_extract(content)
        return {"games": len(lengths), "plies": sum(lengths)}
    counts = Counter(wins=0, draws=0, losses=0)
    if name.endswith(".jsonl"):
        deepest = [
            max(json.loads(line)["evals"], key=lambda it: it["depth"]) for line in content.splitlines()
        ]
        return {**counts, "kept": sum("cp" in it["pvs"][0] for it in deepest)}
    if name.endswith(".bf"):
        counts.update(["losses", "draws", "wins"][result] for result in content[26::32])
    else:
        labels = map(LABEL.search, content.decode().splitlines())
        counts.update(OUTCOMES[label[label.lastindex]] for label in labels if label)
    return {**counts, "kept": counts.total()}


path = Path(sys.argv[1])
unpacked = subprocess.run(["zstd", "-dcf", path], capture_output=True, check=True).stdout
print(json.dumps(count(path.name, unpacked)))
