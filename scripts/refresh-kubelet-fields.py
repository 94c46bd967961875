#!/usr/bin/env python3
"""Prints the type of each field of a KubeletConfiguration: `src/model/kubelet_fields.txt`.

It reads the release tags of a clone of github.com/kubernetes/kubelet.
"""

import argparse
import re
import subprocess
from pathlib import Path

TYPES = {
    "string": "text",
    "bool": "bool",
    "int32": "int",
    "int64": "int",
    "float64": "float",
    "metav1.Duration": "duration",
    "[]string": "text-list",
    "map[string]string": "text-map",
    "map[string]bool": "bool-map",
}


def fields_at(clone: Path, minor: int) -> dict[str, str]:
    command = ["git", "-C", str(clone), "show", f"v0.{minor}.0:config/v1beta1/types.go"]
    source = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    struct = source.split("type KubeletConfiguration struct {")[1].split("\n}")[0]
    found = re.findall(r'^\t\w+ +\*?(\S+) +`json:"(\w+)', struct, re.MULTILINE)
    return {name: TYPES.get(kind, "other") for kind, name in found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("first", type=int, help="the oldest minor release, such as 20")
    parser.add_argument("last", type=int)
    args = parser.parse_args()
    releases = {minor: fields_at(args.clone, minor) for minor in range(args.first, args.last + 1)}
    print("# Written by scripts/refresh-kubelet-fields.py. A mark for each release: + has it, . lacks it.")
    print(f"releases 1.{args.first} 1.{args.last}")
    for name in sorted(set().union(*releases.values())):
        types = {fields[name] for fields in releases.values() if name in fields}
        marks = "".join("+" if name in fields else "." for fields in releases.values())
        print(name, marks, types.pop() if len(types) == 1 else "other")


if __name__ == "__main__":
    main()
