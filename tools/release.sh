#!/usr/bin/env bash
# Makes target/dist/temper-TARGET.tar.gz for this system. It holds `tune`, and the engine with its network in play.
# On x86-64 the engine is built for two levels of processor, whose benches must agree.
# With an llvm-profdata that matches rustc, the builds are guided by a profile of the bench.
set -euo pipefail
cd "$(dirname "$0")/.."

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

dist="target/dist/temper-$target"
rm -rf "$dist"
mkdir -p "$dist"
cargo build --release --locked --bin tune
cp -R "target/release/tune$suffix" README.md CHANGELOG.md LICENSE docs "$dist"

# On Windows, `pwd -W` gives the path as programs outside the shell spell it.
here=$(pwd -W 2> /dev/null || pwd)
export TEMPER_EVALFILE="$here/params/network.nnue"
cpus=(generic)
[[ $target != x86_64-* ]] || cpus=(x86-64 x86-64-v3)
counts=()
for cpu in "${cpus[@]}"; do
    binary="$dist/temper-$cpu$suffix"
    [[ $cpu != generic ]] || binary="$dist/temper$suffix"
    if [[ $profdata ]]; then
        profile="$here/target/$cpu/profile"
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
if [[ ${counts[0]} != "${counts[${#counts[@]} - 1]}" ]]; then
    echo "error: the two builds search differently" >&2
    exit 1
fi
tar -C target/dist -czf "$dist.tar.gz" "temper-$target"
