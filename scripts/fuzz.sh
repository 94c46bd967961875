#!/usr/bin/env bash
# Fuzzes the named targets, or all, for FUZZ_SECONDS each and FUZZ_JOBS at a time. Needs cargo-fuzz and jq.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ $# -gt 0 ]] || set -- $(cargo fuzz list)

mkdir -p fuzz/corpus/{cloud_config,template,payload,manifest,evidence,request,shell,jinja_cost,class_cost}
for file in tests/corpus/{sound,broken}/*.yaml tests/cases/guest/{doomed/*,sound}/*.yaml; do
  name=$(basename "$file" .yaml)
  cp "$file" fuzz/corpus/manifest
  sed -nE 's/^  (value|userData): ([A-Za-z0-9+/=]+)$/\2/p' "$file" | base64 --decode > "fuzz/corpus/payload/$name"
  tail -n +2 "fuzz/corpus/payload/$name" | tee "fuzz/corpus/cloud_config/$name" > "fuzz/corpus/template/$name"
done
for folder in tests/cases/repos/*/; do
  find "$folder" -name '*.yaml' -exec sed '1i ---' --separate {} + > "fuzz/corpus/manifest/$(basename "$folder")"
done
find tests/cases/{causes,logs} -name '*.log' -exec cp --backup=numbered {} fuzz/corpus/evidence \;
cp scripts/*.sh fuzz/corpus/shell
cp tests/corpus/evidence/* fuzz/corpus/evidence
for file in tests/corpus/wire/put-*.json; do
  jq -rc '(.path | split("?")[0]), .body' "$file" > "fuzz/corpus/request/$(basename "$file")"
done
jq -rc '"", (.request.object | del(.metadata.managedFields))' tests/corpus/wire/admission-reviews.jsonl |
  split -l 2 - fuzz/corpus/request/object-

# The string literals of the code and its tests make a dictionary that stays current.
grep -rohE '"[ !#-Z^-~]{2,40}"' src/{judge,files,azure,cluster} tests/offline | sort -u > fuzz/corpus/dictionary

# The code has no `unsafe`, so a sanitizer would only slow it down.
cargo fuzz build --sanitizer none --debug-assertions --codegen-units 16
printf '%s\n' "$@" | xargs -P "${FUZZ_JOBS:-1}" -I TARGET sh -c \
  "fuzz/target/$(rustc --print host-tuple)/release/TARGET fuzz/corpus/TARGET -dict=fuzz/corpus/dictionary \
    -artifact_prefix=fuzz/corpus/TARGET- -max_total_time=${FUZZ_SECONDS:-600} -max_len=8192 -timeout=10 -malloc_limit_mb=64 \
    > fuzz/corpus/TARGET.log 2>&1; status=\$?; echo TARGET: \$(tail -n 1 fuzz/corpus/TARGET.log); exit \$status"
