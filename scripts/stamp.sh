#!/usr/bin/env bash
# Copies the manifests, and writes into them where the release is published.
set -euo pipefail
copy=${1:?usage: [BOOTCHECK_REGISTRY=HOST/PATH] [BOOTCHECK_DOWNLOADS=URL] stamp.sh NEW-FOLDER}
cp -R "$(dirname "$0")/../manifests" "$copy"
[[ -n ${BOOTCHECK_REGISTRY:-} ]] || exit 0

find "$copy" -name '*.yaml' -exec perl -pi -e 's/registry\.example\.com/$ENV{BOOTCHECK_REGISTRY}/g' {} +
# `bootcheck doctor` reads these from the webhook's Deployment.
{
  echo "annotations:"
  echo "  bootcheck.dev/chart: oci://$BOOTCHECK_REGISTRY/charts/bootcheck"
  if [[ -n ${BOOTCHECK_DOWNLOADS:-} ]]; then
    echo "  bootcheck.dev/azure-template: $BOOTCHECK_DOWNLOADS/bootcheck-azure-identity.json"
  fi
} >> "$copy/chart/Chart.yaml"
