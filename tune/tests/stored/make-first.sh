#!/usr/bin/env bash
# Makes a small project with a file of every format that a release stores, for cli/stored.rs to open.
# An archive is made once, with that release's binary, and is never made again.
# Usage: make.sh TUNE CHECKOUT ARCHIVE.tar.zst
set -euo pipefail
tune=$(realpath "$1") checkout=$(realpath "$2") archive=$(realpath "$3")
project=$(mktemp -d /tmp/stored.XXXX)
trap 'rm -rf "$project"' EXIT
cd "$project"

mkdir params
cp "$checkout"/params/{eval,search}.json params
cp "$checkout/tune/tests/cli/spsa_engine.sh" engine.sh
head -n 300 "$checkout/data/quiet.epd" > quiet.epd
for pawns in 1ppppppp p1pppppp pp1ppppp ppp1pppp pppp1ppp ppppp1pp pppppp1p pppppppp; do
    echo "rnbqkbnr/$pawns/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -"
done > book.epd
echo "RfpDepth, int, 3, 1, 8, 1, 0.002" > spsa.txt
echo "rfp_margin, 91" > values.txt
echo "tempo.mg,10,-400,400,100,0.02" > tempo.txt
{
    printf '%s\n' "# trace 1" "# weight lead 0"
    for _ in $(seq 20); do printf '%s 1 0 0 lead:%s\n' 1 1 0.5 1 0.5 -1 0 -1; done
} > lead.trace

outside=(--book book.epd --nodes 2500 --seed 1 --threads 1)
"$tune" match ./engine.sh,@name=A ./engine.sh,@name=B,RfpDepth=4 --games 4 --pgn games.pgn "${outside[@]}"
"$tune" spsa --engine ./engine.sh --config spsa.txt --iterations 2 --pairs 1 "${outside[@]}"
"$tune" spsa --config tempo.txt --schedule classic --iterations 4 --pairs 1 --nodes 50 --seed 1 --no-write
"$tune" data generate --engine ./engine.sh --random-plies 0 --positions 10 --out generated.epd "${outside[@]}"
"$tune" data convert quiet.epd --out quiet.bf
"$tune" nnue --data quiet.epd --validation 0.3 --sample 0.02 --width 32 --epochs 1 --finish-epochs 1
"$tune" texel --data quiet.epd --only 'material*' --validation 0 --ridge 0.00001 --no-write
"$tune" texel --trace lead.trace --validation 0 --scale 200 --ridge 0 --out weights.json
timeout 1 "$tune" texel --data quiet.epd --validation 0 --ridge 0 --optimizer adam --epochs 100000000 --no-write || true
"$tune" params import values.txt

rm options.log
tar --create --sort=name --owner=0 --group=0 . | zstd -19 --long=23 --force -o "$archive"
