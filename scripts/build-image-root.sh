#!/usr/bin/env bash
# Fills a folder with all that the image holds: both programs, linked statically, and the public roots.
set -euo pipefail
root=${1:?usage: build-image-root.sh FOLDER}
cd "$(dirname "$0")/.."

# Naming the target keeps the flag away from build scripts and macros, which cannot be static.
target=$(rustc --print host-tuple)
RUSTFLAGS="-C target-feature=+crt-static" cargo build --profile dist --locked --target "$target" -p bootcheck -p bootcheck-webhook
install -D -t "$root/usr/local/bin" "${CARGO_TARGET_DIR:-target}/$target"/dist/{bootcheck,bootcheck-webhook}
install -D -m 644 -t "$root/etc/ssl/certs" /etc/ssl/certs/ca-certificates.crt
