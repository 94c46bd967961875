#!/usr/bin/env bash
# Prints a krew manifest for the archives in a folder, which users will fetch from a URL.
set -euo pipefail
usage="usage: krew.sh FOLDER VERSION URL"
folder=${1:?$usage}
version=${2:?$usage}
url=${3:?$usage}

cat << END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: bootcheck
spec:
  version: v$version
  shortDescription: Say why an Azure machine has no node
  description: |
    Checks the bootstrap data of Cluster API's and OpenShift's machines on Azure,
    in files or in a cluster, and says why a machine has no node.
  platforms:
END
for archive in "$folder"/bootcheck-"$version"-*.tar.gz; do
  name=$(basename "$archive" .tar.gz)
  platform=${name#bootcheck-"$version"-}
  checksum=$(shasum --algorithm 256 "$archive")
  cat << END
    - selector:
        matchLabels: {os: ${platform%-*}, arch: ${platform#*-}}
      uri: $url/$name.tar.gz
      sha256: ${checksum%% *}
      files:
        - {from: $name/bootcheck, to: .}
        - {from: $name/LICENSE, to: .}
      bin: bootcheck
END
done
