#!/bin/sh
# Compiles SQLite for wasm32-unknown-unknown with Zig, which must be on PATH as `python-zig`.
set -eu

# Zig has another name for the target.
for argument; do
    shift
    case $argument in
    --target=*) ;;
    *) set -- "$@" "$argument" ;;
    esac
done

# Debug information would hold the machine's paths. meter.h explains the coverage hook.
exec python-zig cc --target=wasm32-freestanding "$@" -O2 -g0 -mbulk-memory \
    -fno-sanitize=undefined -Xclang -fsanitize-coverage-type=3 -Xclang -fsanitize-coverage-trace-pc \
    -include "$(dirname "$0")/meter.h"
