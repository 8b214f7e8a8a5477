#!/usr/bin/env bash
# Builds the engine, with its network in play, for x86-64 and x86-64-v3 into target/dist, and checks that their benches agree.
# With an llvm-profdata that matches rustc, the builds are guided by a profile of the bench.
set -euo pipefail
cd "$(dirname "$0")/.."

export TEMPER_EVALFILE="$PWD/params/network.nnue"
target=$(rustc --print host-tuple)
suffix=$([[ $target == *windows* ]] && echo .exe || true)
llvm=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
profdata=$(command -v "$(rustc --print sysroot)/lib/rustlib/$target/bin/llvm-profdata" "llvm-profdata-$llvm" | sed -n 1p || true)
[[ $profdata ]] || echo "note: building without a profile; for a faster engine, run: rustup component add llvm-tools" >&2

# build CPU BINARY [RUSTFLAG]
build() {
    # With --target, the flags don't reach build scripts. In the encoded form, paths may hold spaces.
    CARGO_ENCODED_RUSTFLAGS="-Ctarget-cpu=$1${3:+$'\x1f'$3}" \
        cargo build --profile shipping --locked --package temper-engine --target "$target" --target-dir "target/$1"
    cp "target/$1/$target/shipping/temper$suffix" "$2"
}

mkdir -p target/dist
counts=()
for cpu in x86-64 x86-64-v3; do
    binary="target/dist/temper-$cpu$suffix"
    if [[ $profdata ]]; then
        profile="$PWD/target/$cpu/profile"
        rm -rf "$profile"
        build "$cpu" "$binary" "-Cprofile-generate=$profile"
        "$binary" bench "setoption name EvalFile value none" bench quit > /dev/null
        "$profdata" merge -o "$profile/bench.profdata" "$profile"/*.profraw
        build "$cpu" "$binary" "-Cprofile-use=$profile/bench.profdata"
    else
        build "$cpu" "$binary"
    fi
    line=$("$binary" bench | tail -n 1)
    echo "$binary: $line"
    counts+=("${line%% *}")
done
if [[ ${counts[0]} != "${counts[1]}" ]]; then
    echo "error: the two builds search differently" >&2
    exit 1
fi
