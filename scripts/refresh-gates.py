#!/usr/bin/env python3
"""Prints the table of which Kubernetes release takes which feature gate: `src/model/gates.txt`.

Each folder holds one release's programs. Their help leaves out the gates that are stable or deprecated,
so those are tried on the kubelet and the API server. Both stop at a later check, and start nothing.
A newer release's gates are read from its Go source, which also says what each was in the releases before.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from releases import EXITS, NOT_YET, PROGRAMS, TAKES, UNKNOWN, minor_of, neighbours, output

PORT = 20259
METRICS = f"https://127.0.0.1:{PORT}/metrics"
LOCKED = {"true": "T", "false": "F"}
# Each step of a gate's life: the release, and its mark from then on.
Life = list[tuple[int, str]]


def in_help(folder: Path) -> set[str]:
    helps = [output(folder / program, "--help") for program in PROGRAMS]
    return set(re.findall(r"(\w+)=true\|false \(", "".join(helps)))


def in_metrics(folder: Path) -> set[str]:
    """From 1.26 on, a running scheduler names all its gates, with no API server."""
    flags = "--master=http://127.0.0.1:1 --bind-address=127.0.0.1 --authorization-always-allow-paths=/metrics"
    command = [str(folder / "kube-scheduler"), f"--secure-port={PORT}", "--leader-elect=false", *flags.split()]
    # It makes its own certificate, for this one run on loopback.
    curl = ["curl", "--silent", "--insecure", "--noproxy", "*", "--retry", "30", "--retry-delay", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        metrics = subprocess.run([*curl, "--retry-connrefused", METRICS], capture_output=True, text=True, check=False)
        scheduler.kill()
    names = set(re.findall(r'kubernetes_feature_enabled\{name="(\w+)"', metrics.stdout))
    if not names:
        raise SystemExit(f"{folder}/kube-scheduler named no gate in its metrics")
    return names


def try_gates(program: Path, stop: str, names: set[str]) -> dict[str, str]:
    """The marks of the gates that the program has."""
    binary = program.read_bytes()
    marks = {name: TAKES for name in names if name.encode() in binary}
    for value in LOCKED:
        while True:
            gates = ",".join(f"{name}={value}" for name, mark in marks.items() if mark == TAKES)
            said = output(program, f"--feature-gates={gates}", stop)
            unknown = re.findall(r"unrecognized feature gate: (\w+)", said)
            locked = re.findall(r"cannot set feature gate (\w+) to \w+, feature is locked to (\w+)", said)
            # A release can hold the name of a gate that only a later one has.
            unknown += re.findall(r"cannot set feature gate (\w+) to \w+, feature is PreAlpha", said)
            if not unknown and not locked:
                break
            marks = {name: mark for name, mark in marks.items() if name not in unknown}
            marks |= {name: LOCKED[to] for name, to in locked}
    return marks


def in_programs(folder: Path, listed: set[str], names: set[str]) -> dict[str, str]:
    marks = try_gates(folder / "kubelet", "--config=/no/such/file", names - listed)
    with tempfile.TemporaryDirectory() as certificates:
        marks |= try_gates(folder / "kube-apiserver", f"--cert-dir={certificates}", names - listed - set(marks))
    return marks | dict.fromkeys(listed, TAKES)


def in_source(root: Path) -> dict[str, Life]:
    text = "".join(path.read_text() for path in sorted(root.rglob("*features.go")))
    names = dict(re.findall(r'(\w+) +(?:featuregate\.)?Feature = "(\w+)"', text))
    lives = {}
    for constant, specs in re.findall(r"(\w+): \{\n((?:\s+(?:\{Version|//).*\n)+)", text):
        steps = re.findall(r'MustParse\("1\.(\d+)"\), Default: (\w+)(.*)', specs)
        locks = [(int(minor), LOCKED[to] if "LockToDefault: true" in rest else TAKES) for minor, to, rest in steps]
        if steps:
            lives[names.get(constant, constant)] = locks
    return lives


def row(name: str, releases: dict[int, dict[str, str]], life: Life, newest: int) -> str:
    seen, absent = {}, NOT_YET
    for minor, gates in sorted(releases.items()):
        seen[minor] = gates.get(name, absent)
        absent = EXITS if name in gates else absent
    for minor in range(max(releases) + 1, newest + 1):
        if life:
            seen[minor] = next((mark for since, mark in reversed(life) if since <= minor), NOT_YET)
    seen.setdefault(newest, absent)
    pairs = [neighbours(seen, minor) for minor in range(min(seen), newest + 1)]
    return "".join(before if before == after else UNKNOWN for before, after in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, required=True, help="a folder with the k8s.io modules of a release")
    parser.add_argument("--source-minor", type=int, required=True, help="that release, such as 36")
    parser.add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()
    folders = {minor_of(folder): folder for folder in args.folders}
    lives = in_source(args.source)
    listed = {minor: in_help(folder) for minor, folder in folders.items()}
    names = set(lives).union(*listed.values())
    names = names.union(*(in_metrics(folder) for minor, folder in folders.items() if minor >= 26))
    releases = {minor: in_programs(folder, listed[minor], names) for minor, folder in folders.items()}
    at_hand = " ".join(f"1.{minor}" for minor in sorted(folders))
    print(f"# Written by scripts/refresh-gates.py from the source of 1.{args.source_minor}, and from: {at_hand}")
    print(f"# A mark for each release: {TAKES} takes it, T or F locked, {EXITS} removed, {NOT_YET} not yet,", end=" ")
    print(f"{UNKNOWN} not known.")
    print(f"releases 1.{min(folders)} 1.{args.source_minor}")
    for name in sorted(names - {"AllAlpha", "AllBeta"}):
        print(name, row(name, releases, lives.get(name, []), args.source_minor))


if __name__ == "__main__":
    main()
