"""Times `tune nnue` against PyTorch on the same shape, batch, positions and cores.

python3 tools/bench_nnue.py positions.epd --shape narrow halfka threats

The positions are a plain EPD file. PyTorch gets its batches made beforehand, and the better of dense and
sparse gradients. tune's time includes reading, validation and checkpoints. It needs torch and chess.
"""

import itertools
import random
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import chess
import timing
import torch
from torch import Tensor, nn

THREAT_INPUTS = 60_144
STACKS = 8
TARGETS = {1: (1, 2, 4), 2: (1, 2, 3, 4, 5), 3: (1, 2, 3, 4), 4: (1, 2, 3, 4), 5: (1, 2, 3, 4, 5), 6: ()}


@dataclass(frozen=True)
class Shape:
    flags: str
    width: int
    batch: int
    has_stacks: bool = False
    has_threats: bool = False


HALFKA = "--architecture halfka --psqt-epochs 0 --stack-epochs 0"
SHAPES = {
    "narrow": Shape("--architecture simple", 128, 2048),
    "halfka": Shape(HALFKA, 1024, 16384, has_stacks=True),
    "threats": Shape(f"{HALFKA} --threats --threat-epochs 0", 1024, 16384, has_stacks=True, has_threats=True),
}


@dataclass(frozen=True)
class Batch:
    """Each position has two bags of inputs, the mover's first."""

    inputs: Tensor
    offsets: Tensor
    buckets: Tensor
    targets: Tensor


def inputs_of(
    board: chess.Board, color: bool, shape: Shape, threats: dict[tuple[int, ...], int]
) -> list[int]:
    king = board.king(color) or 0
    flip = (0 if color else 56) | (7 if shape.has_stacks and king % 8 > 3 else 0)
    kinds = {
        at: 2 * (piece.piece_type - 1) + (piece.color != color) for at, piece in board.piece_map().items()
    }
    if not shape.has_stacks:
        return [64 * kind + (at ^ flip) for at, kind in kinds.items()]
    first = 704 * ((king ^ flip) // 8 * 4 + (king ^ flip) % 8)
    inputs = [first + 64 * min(kind, 10) + (at ^ flip) for at, kind in kinds.items()]
    for at, kind in kinds.items() if shape.has_threats else ():
        for to in board.attacks(at) & board.occupied:
            if kinds[to] // 2 + 1 in TARGETS[kind // 2 + 1]:
                inputs.append(
                    32 * 704 + threats.setdefault((kind, at ^ flip, to ^ flip, kinds[to]), len(threats))
                )
    return inputs


def batches(path: Path, shape: Shape, count: int) -> list[Batch]:
    lines = random.Random(1).sample(path.read_text().splitlines(), count * shape.batch)
    threats: dict[tuple[int, ...], int] = {}
    made = []
    for first in range(0, len(lines), shape.batch):
        boards = [chess.Board(" ".join(line.split()[:4])) for line in lines[first : first + shape.batch]]
        bags = [
            inputs_of(board, side, shape, threats)
            for board in boards
            for side in (board.turn, not board.turn)
        ]
        offsets = [0, *itertools.accumulate(map(len, bags[:-1]))]
        buckets = [(board.occupied.bit_count() - 1) // 4 for board in boards]
        inputs = torch.tensor(list(itertools.chain(*bags)))
        made.append(Batch(inputs, torch.tensor(offsets), torch.tensor(buckets), torch.rand(len(boards))))
    return made


class Network(nn.Module):
    def __init__(self, shape: Shape, sparse: bool) -> None:
        super().__init__()
        rows = 32 * 704 + THREAT_INPUTS * shape.has_threats if shape.has_stacks else 768
        self.shape = shape
        self.hidden = nn.EmbeddingBag(
            rows, shape.width + STACKS * shape.has_stacks, mode="sum", sparse=sparse
        )
        nn.init.uniform_(self.hidden.weight, -0.08, 0.08)
        self.bias = nn.Parameter(torch.full((shape.width,), 0.3))
        self.first = (
            nn.Linear(shape.width, 31 * STACKS) if shape.has_stacks else nn.Linear(2 * shape.width, 1)
        )
        self.second = nn.Linear(62, 32 * STACKS)
        self.last = nn.Linear(32, STACKS)

    def forward(self, batch: Batch) -> Tensor:
        count, width = len(batch.buckets), self.shape.width
        sums = self.hidden(batch.inputs, batch.offsets)
        if not self.shape.has_stacks:
            return torch.flatten(self.first((sums + self.bias).clamp(0, 1).square().view(count, -1)))
        sums, piece_square = sums.split([width, STACKS], dim=1)
        left, right = (sums + self.bias).clamp(0, 1).chunk(2, dim=1)
        own = (torch.arange(count), batch.buckets)
        first = self.first((left * right).view(count, width)).view(count, STACKS, -1)[own].clamp(-1, 1)
        second = self.second(torch.cat([first.square(), first.relu()], dim=1)).view(count, STACKS, -1)[own]
        return torch.add(
            self.last(second.clamp(0, 1))[own], (piece_square[0::2] - piece_square[1::2])[own] / 2
        )


def pytorch_speed(shape: Shape, made: list[Batch], sparse: bool, seconds: float) -> float:
    network = Network(shape, sparse)
    dense = [
        weights for weights in network.parameters() if not sparse or weights is not network.hidden.weight
    ]
    optimizers: list[torch.optim.Optimizer] = [torch.optim.AdamW(dense, fused=True)]
    optimizers += [torch.optim.SparseAdam([network.hidden.weight])] if sparse else []

    def step(batch: Batch) -> None:
        (network(batch).sigmoid() - batch.targets).square().mean().backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()

    step(made[0])
    started, steps = time.perf_counter(), 0
    while time.perf_counter() < started + seconds:
        steps += 1
        step(made[steps % len(made)])
    return steps * shape.batch / (time.perf_counter() - started)


def main() -> None:
    parser = timing.parser(__doc__)
    parser.add_argument("positions", type=timing.absolute)
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=10, help="for each of PyTorch's two ways")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.set_flush_denormal(True)
    # Ours come first, since a child's peak memory starts at what this process holds.
    runs = {}
    for name in args.shape:
        shape = SHAPES[name]
        flags = (
            f"{shape.flags} --width {shape.width} --batch {shape.batch} --threads {args.threads} --epochs 0"
        )
        with tempfile.TemporaryDirectory() as folder:
            command = [args.tune, "nnue", "--data", args.positions, *flags.split(), "--skip-games", "--json"]
            runs[name] = timing.run(command, folder)
    for name, ours in runs.items():
        shape = SHAPES[name]
        speed, made = ours.json()["positions_per_second"], batches(args.positions, shape, 2)
        dense, sparse = (pytorch_speed(shape, made, sparse, args.seconds) for sparse in (False, True))
        print(
            f"{name:8} tune {speed:9,.0f} a second in {ours.peak_bytes / 1e9:.2f} GB; "
            f"PyTorch dense {dense:7,.0f}, sparse {sparse:7,.0f}: {speed / max(dense, sparse):.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
