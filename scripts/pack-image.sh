#!/usr/bin/env bash
# Prints an OCI image archive whose one layer is a folder. It is the image that the Dockerfile builds.
set -euo pipefail
usage='usage: pack-image.sh FOLDER VERSION ARCHITECTURE'
root=${1:?$usage} version=${2:?$usage} architecture=${3:?$usage}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
blobs=$work/image/blobs/sha256
mkdir -p "$blobs"

# The same files give the same digest, whoever packs them and when.
pack() { tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX --directory "$@"; }
hash_of() { sha256sum "$work/$1" | cut -d' ' -f1; }

# Stores a file as a blob, and prints the fields of its descriptor.
store() {
  cp "$work/$1" "$blobs/$(hash_of "$1")"
  echo "\"mediaType\": \"application/vnd.oci.image.$2\", \"digest\": \"sha256:$(hash_of "$1")\", \"size\": $(wc -c < "$work/$1")"
}

pack "$root" . > "$work/layer"
gzip --keep --no-name "$work/layer"
cat > "$work/config" << END
{
  "os": "linux",
  "architecture": "$architecture",
  "config": {"User": "65532:65532", "Env": ["PATH=/usr/local/bin"], "Cmd": ["bootcheck", "--help"]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$(hash_of layer)"]}
}
END
cat > "$work/manifest" << END
{
  "schemaVersion": 2,
  "mediaType": "application/vnd.oci.image.manifest.v1+json",
  "config": {$(store config config.v1+json)},
  "layers": [{$(store layer.gz layer.v1.tar+gzip)}]
}
END
cat > "$work/image/index.json" << END
{
  "schemaVersion": 2,
  "manifests": [{$(store manifest manifest.v1+json), "annotations": {"org.opencontainers.image.ref.name": "$version"}}]
}
END
echo '{"imageLayoutVersion": "1.0.0"}' > "$work/image/oci-layout"
pack "$work/image" oci-layout index.json blobs
