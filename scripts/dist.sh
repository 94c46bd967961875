#!/usr/bin/env bash
# Builds a release for this machine's architecture in dist/. On macOS that is the command line alone.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(cargo pkgid bootcheck | sed 's/.*[#@]//')
os=$(uname -s | tr '[:upper:]' '[:lower:]')
architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
name=bootcheck-$version-$os-$architecture
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist
mkdir dist "$work/$name"

if [[ $os == linux ]]; then
  scripts/build-image-root.sh "$work/root"
  cp "$work"/root/usr/local/bin/* "$work/$name"
  scripts/pack-image.sh "$work/root" "$version" "$architecture" > "dist/$name.oci.tar"
  "$(scripts/find-tool.sh helm)" package manifests/chart --destination dist
else
  cargo build --profile dist --locked -p bootcheck
  cp "${CARGO_TARGET_DIR:-target}/dist/bootcheck" "$work/$name"
fi
cp -R LICENSE README.md CHANGELOG.md docs manifests "$work/$name"
tar -czf "dist/$name.tar.gz" -C "$work" "$name"

cd dist
shasum --algorithm 256 bootcheck-* > SHA256SUMS
cat SHA256SUMS
