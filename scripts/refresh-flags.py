#!/usr/bin/env python3
"""Prints the table of which Kubernetes release takes which flag: `src/model/flags.txt`.

Each folder holds one release's kubelet, kube-apiserver, kube-controller-manager and kube-scheduler.
Their help leaves out hidden flags, so a flag that leaves the help is tried until a release exits on it.
They only parse their arguments, and start nothing.
"""

import argparse
import re
import subprocess
from pathlib import Path

PROGRAMS = ["kubelet", "kube-apiserver", "kube-controller-manager", "kube-scheduler"]
TAKES, EXITS, NOT_YET, UNKNOWN = "+", "-", ".", "?"
KLOG = """add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr one-output
skip-headers skip-log-headers stderrthreshold"""
# Already hidden in the oldest release at hand.
HIDDEN = {
    "kube-apiserver": "address insecure-bind-address insecure-port port service-account-api-audiences",
    "kube-controller-manager": """deleting-pods-burst deleting-pods-qps experimental-cluster-signing-duration
    horizontal-pod-autoscaler-downscale-delay horizontal-pod-autoscaler-upscale-delay
    horizontal-pod-autoscaler-use-rest-clients register-retry-count""",
}
# The first release without the flag, by Kubernetes' release notes. It counts only for releases that are not at hand.
REMOVED_IN = {(program, flag): 26 for program in PROGRAMS for flag in KLOG.split()} | {
    ("kubelet", "container-runtime"): 27,
    ("kubelet", "pod-infra-container-image"): 35,
}


def output(program: Path, *args: str) -> str:
    done = subprocess.run([program, *args], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=60, check=False)
    return done.stdout.decode(errors="replace")


def minor_of(folder: Path) -> int:
    found = re.search(r"v1\.(\d+)\.", output(folder / "kubelet", "--version"))
    if not found:
        raise SystemExit(f"{folder}/kubelet does not say its version")
    return int(found[1])


def listed_flags(program: Path) -> set[str]:
    names = re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)", output(program, "--help"), re.MULTILINE)
    return {name.replace("_", "-") for name in names}


def takes(program: Path, flag: str) -> bool:
    # Parsing stops at the first flag that is unknown, and the last one always is.
    return f"unknown flag: --{flag}\n" not in output(program, f"--{flag}=", "--no-such-flag").replace('"', "\n")


def row(program: str, flag: str, seen: dict[int, str]) -> str:
    marks = ""
    for minor in range(min(seen), max(seen) + 1):
        before = seen[max(known for known in seen if known <= minor)]
        after = seen[min(known for known in seen if known >= minor)]
        if before == after:
            marks += before
        elif before == TAKES and (program, flag) in REMOVED_IN:
            marks += TAKES if minor < REMOVED_IN[program, flag] else EXITS
        else:
            marks += UNKNOWN
    beyond = REMOVED_IN.get((program, flag), 0) - max(seen)
    return marks + (TAKES * (beyond - 1) + EXITS if beyond > 0 else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = {minor_of(folder): folder for folder in parser.parse_args().folders}
    print("# Written by scripts/refresh-flags.py from these releases: " + " ".join(f"1.{it}" for it in sorted(folders)))
    print(f"# A mark for each release: {TAKES} takes it, {EXITS} removed, {NOT_YET} not yet, {UNKNOWN} not known.")
    print(f"releases 1.{min(folders)} 1.{max(folders)}")
    for program in PROGRAMS:
        listed = {minor: listed_flags(folder / program) for minor, folder in folders.items()}
        oldest = min(folders)
        listed[oldest] |= {flag for flag in HIDDEN.get(program, "").split() if takes(folders[oldest] / program, flag)}
        for flag in sorted(set().union(*listed.values())):
            seen, mark = {}, NOT_YET
            for minor, folder in sorted(folders.items()):
                if flag in listed[minor]:
                    mark = TAKES
                elif mark == TAKES and not takes(folder / program, flag):
                    mark = EXITS
                seen[minor] = mark
            print(program, flag, row(program, flag, seen))


if __name__ == "__main__":
    main()
