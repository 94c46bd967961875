#!/usr/bin/env bash
# Builds a release for this machine's architecture in dist/. On macOS that is the command line alone.
# BOOTCHECK_REGISTRY is where its image and chart will be, and BOOTCHECK_DOWNLOADS the URL of its files.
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
scripts/stamp.sh "$work/$name/manifests"

if [[ $os == linux ]]; then
  scripts/build-image-root.sh "$work/root"
  cp "$work"/root/usr/local/bin/* "$work/$name"
  scripts/pack-image.sh "$work/root" "$version" "$architecture" > "dist/$name.oci.tar"
  "$(scripts/find-tool.sh helm)" package "$work/$name/manifests/chart" --destination dist
  cp manifests/azure/identity.json dist/bootcheck-azure-identity.json
  cp "$work/$name/manifests/gitops/flux.yaml" dist/bootcheck-flux.yaml
  cp "$work/$name/manifests/gitops/argocd.yaml" dist/bootcheck-argocd.yaml
else
  cargo build --profile dist --locked -p bootcheck
  cp "${CARGO_TARGET_DIR:-target}/dist/bootcheck" "$work/$name"
fi
cp -R LICENSE README.md CHANGELOG.md docs "$work/$name"
tar -czf "dist/$name.tar.gz" -C "$work" "$name"
scripts/krew.sh dist "$version" "${BOOTCHECK_DOWNLOADS:-https://downloads.example.com}" > dist/bootcheck-krew.yaml

cd dist
shasum --algorithm 256 bootcheck-* > SHA256SUMS
cat SHA256SUMS
