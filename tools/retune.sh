#!/usr/bin/env bash
# Makes a parameter set from plain material values, by the steps that gave the shipped one. See data/README.md.
#
#   tools/retune.sh FOLDER [DIVISOR]
#
# The set ends in FOLDER/params. DIVISOR shrinks every budget, for a trial. It needs `tune` on PATH.
set -euo pipefail
shipped=$(cd "$(dirname "$0")/../params" && pwd)
divisor=${2:-1}
mkdir "${1:?name a new folder to work in}"
cd "$1"

mkdir params
cp "$shipped/search.json" params
values='[100, 300, 300, 500, 900]'
echo "{ \"version\": 1, \"params\": { \"material\": { \"mg\": $values, \"eg\": $values } } }" > params/eval.json

# generate SET SEED NODES POSITIONS [FLAG…]
generate() {
    tune data generate --out "$1.epd.zst" --seed "$2" --nodes "$3" --positions $(($4 / divisor)) "${@:5}"
}

# fit SET RESULT_WEIGHT [FLAG…]
fit() {
    tune texel --data "$1.epd.zst" --result-weight "$2" --scale 173.7 --skip-games "${@:3}"
}

generate 1 1 100 250000
# The full file brings back the weights that no data can teach, which --from-zero leaves alone.
cp "$shipped/eval.json" params
fit 1 1 --from-zero --force
generate 2 2 100 500000
fit 2 0.5
generate 3 3 400 300000
fit 3 0.5
generate 4 4 800 600000
fit 4 0.2
generate 5 11 200 4570000 --resign 4,1200
fit 5 0.1

tune nnue --data 5.epd.zst --width 128 --output-buckets 8 --teach $((50000000 / divisor)) --epochs 1 \
    --promote-without-games --force
generate 6 12 200 6724000 --resign 2,900
tune nnue --data 5.epd.zst 6.epd.zst --teach $((40000000 / divisor)) --epochs 1 --finish-epochs 3 \
    --batch 4096 --rate 0.0015 --weight-decay 0.05 --tc 0.25+0.005 --verify=0,25

tune spsa --iterations $((2000 / divisor))

generate 7 22 250 1424000 --resign 3,1000
tune params use hand
tune texel --data 7.epd.zst
