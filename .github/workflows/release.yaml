name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

env:
  BOOTCHECK_DOWNLOADS: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: The tag is the version
        run: test "v$(cargo pkgid bootcheck | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      # macOS's bash cannot lower the case itself.
      - run: BOOTCHECK_REGISTRY=ghcr.io/$(echo "$GITHUB_REPOSITORY_OWNER" | tr '[:upper:]' '[:lower:]') make dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/bootcheck-*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
      - name: Gather the files
        # Several builds bring the chart and the manifests, so one overwrites the other.
        run: |
          mkdir dist
          for file in {ubuntu,macos}-*/bootcheck-*; do cp "$file" dist; done
          scripts/krew.sh dist "${GITHUB_REF_NAME#v}" "$BOOTCHECK_DOWNLOADS" > dist/bootcheck-krew.yaml
          cd dist && sha256sum bootcheck-* > SHA256SUMS
      - name: Push the image and the chart
        run: |
          registry=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}
          image=$registry/bootcheck:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          for architecture in amd64 arm64; do
            skopeo copy --preserve-digests "oci-archive:$(ls dist/*-linux-$architecture.oci.tar)" "docker://$image-$architecture"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          helm push dist/bootcheck-*.tgz "oci://$registry/charts"
      - name: Publish the release
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --notes "See CHANGELOG.md."
