#!/usr/bin/env bash
# As make-first.sh, for the second release: runs on Temper and on the example engine, `tune auto` among them.
# Usage: make-second.sh TUNE CHECKOUT ARCHIVE.tar.zst
set -euo pipefail
tune=$(realpath "$1") checkout=$(realpath "$2") archive=$(realpath "$3")
project=$(mktemp -d /tmp/stored.XXXX)
trap 'rm -rf "$project"' EXIT
cd "$project"

mkdir params ember
cp "$checkout"/params/{eval,search}.json params
head -n 3000 "$checkout/data/quiet.epd" > quiet.epd
printf '%s\n' "tempo.mg,10,-900,900,200,0.1" "lmr_base,111,0,260,60,0.2" > margin.txt
printf '%s\n' "material[4].mg, 100" "material[4].eg, 100" > spoilt.txt
"$tune" params import spoilt.txt
games=(--nodes 50 --seed 1)
"$tune" texel --data quiet.epd --only 'material*' --widen 1 --confirm-games 4 --no-write "${games[@]}"
"$tune" spsa --config margin.txt --schedule classic --iterations 8 --pairs 1 --no-write --nodes 300 --seed 1
"$tune" nnue --data quiet.epd --sample 0.1 --validation 0.3 --width 32 --epochs 1 --finish-epochs 1 --skip-games
"$tune" params restore runs/import-0001
sed -i '/"material"/,+2 s/\[.*\]/[100, 30, 30, 30, 30]/' params/eval.json
"$tune" auto --time 15s --stages texel --teacher temper,@nodes=20 --no-write "${games[@]}"

cd ember
cp "$checkout"/tools/example-engine/{*.c,*.h,Makefile} .
sed -i 's/S(300, 300), S(300, 300), S(500, 500)/S(20, 20), S(20, 20), S(20, 20)/' eval.c
sed -i 's/^int evaluate(/#define SIGN 1\n&/; s/\* board->side;/* board->side * (SIGN > 0 ? 1 : -1);/' eval.c
cat > tune.toml <<'END'
version = 1
build = "make -s CFLAGS=-O0"
engine = "ember"
eval = "ember evals"
weights = ["eval.c:Material"]
[search]
"eval.c:SIGN" = [-20, 20]
END
"$tune" auto --time 20s --stages texel --teacher temper,@nodes=20 --movetime 2 --no-write "${games[@]}"
"$tune" spsa --schedule classic --iterations 12 --pairs 4 --skip-games --nodes 200 --seed 1
"$tune" texel --data ../quiet.epd --ridge 3 --skip-games --force

cd ..
rm -rf ember/.tune
tar --create --sort=name --owner=0 --group=0 . | zstd -19 --long=23 --force -o "$archive"
