#!/usr/bin/env bash
# Builds the engine for x86-64 and x86-64-v3 into target/dist, and checks that their benches agree.
set -euo pipefail
cd "$(dirname "$0")/.."

target=$(rustc --print host-tuple)
suffix=$([[ $target == *windows* ]] && echo .exe || true)
mkdir -p target/dist
counts=()
for cpu in x86-64 x86-64-v3; do
    # With --target, the flags don't reach build scripts.
    RUSTFLAGS="-C target-cpu=$cpu -C strip=symbols" \
        cargo build --release --locked --package temper-engine --target "$target" --target-dir "target/$cpu"
    binary="target/dist/temper-$cpu$suffix"
    cp "target/$cpu/$target/release/temper$suffix" "$binary"
    line=$("$binary" bench | tail -n 1)
    echo "$binary: $line"
    counts+=("${line%% *}")
done
if [[ ${counts[0]} != "${counts[1]}" ]]; then
    echo "error: the two builds search differently" >&2
    exit 1
fi
