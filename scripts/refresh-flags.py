#!/usr/bin/env python3
"""Prints the table of which Kubernetes release takes which flag: `src/model/flags.txt`.

Each folder holds one release's kubelet, kube-apiserver, kube-controller-manager and kube-scheduler.
Their help leaves out hidden flags, so a flag that leaves the help is tried until a release exits on it.
They only parse their arguments, and start nothing.
"""

import argparse
import re
from pathlib import Path

from releases import EXITS, NOT_YET, PROGRAMS, TAKES, UNKNOWN, minor_of, neighbours, output

KLOG = """add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr one-output
skip-headers skip-log-headers stderrthreshold"""
# Already hidden in the oldest release at hand.
HIDDEN = {
    "kube-apiserver": "address insecure-bind-address insecure-port port service-account-api-audiences",
    "kube-controller-manager": """deleting-pods-burst deleting-pods-qps experimental-cluster-signing-duration
    horizontal-pod-autoscaler-downscale-delay horizontal-pod-autoscaler-upscale-delay
    horizontal-pod-autoscaler-use-rest-clients register-retry-count""",
}
CADVISOR = """application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace
enable-load-reader event-storage-age-limit event-storage-event-limit global-housekeeping-interval log-cadvisor-usage
machine-id-file storage-driver-buffer-duration storage-driver-db storage-driver-host storage-driver-password
storage-driver-secure storage-driver-table storage-driver-user"""
# The types in a program's help whose values bootcheck judges. A boolean has none.
TYPES = {"": "bool", "duration": "duration", "float": "float", "float32": "float", "Level": "int"} | {
    name: "int" for name in ["int", "int32", "int64", "uint", "uint32", "uint64"]
}
# The first release without the flag, by Kubernetes' release notes. It counts only for releases that are not at hand.
REMOVED_IN = {(program, flag): 26 for program in PROGRAMS for flag in KLOG.split()} | {
    ("kubelet", "container-runtime"): 27,
    ("kubelet", "pod-infra-container-image"): 35,
    **{("kubelet", flag): 37 for flag in CADVISOR.split()},
}


def listed_flags(program: Path) -> dict[str, str | None]:
    """Each flag, with the type of its value."""
    found = re.findall(r"^ {2,6}(?:-\w, )?--([\w-]+)(?: (\S+))?", output(program, "--help"), re.MULTILINE)
    return {name.replace("_", "-"): TYPES.get(kind, "text") for name, kind in found}


def takes(program: Path, flag: str) -> bool:
    # Parsing stops at the first flag that is unknown, and the last one always is.
    return f"unknown flag: --{flag}\n" not in output(program, f"--{flag}=", "--no-such-flag").replace('"', "\n")


def row(program: str, flag: str, seen: dict[int, str]) -> str:
    marks = ""
    for minor in range(min(seen), max(seen) + 1):
        before, after = neighbours(seen, minor)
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
    print("# The last column is the type of its value.")
    print(f"releases 1.{min(folders)} 1.{max(folders)}")
    for program in PROGRAMS:
        listed = {minor: listed_flags(folder / program) for minor, folder in folders.items()}
        oldest = min(folders)
        hidden = HIDDEN.get(program, "").split()
        listed[oldest] |= {flag: None for flag in hidden if takes(folders[oldest] / program, flag)}
        for flag in sorted(set().union(*listed.values())):
            seen, mark = {}, NOT_YET
            for minor, folder in sorted(folders.items()):
                if flag in listed[minor]:
                    mark = TAKES
                elif mark == TAKES and not takes(folder / program, flag):
                    mark = EXITS
                seen[minor] = mark
            types = {flags[flag] for flags in listed.values() if flags.get(flag) is not None}
            kind = types.pop() if len(types) == 1 else None
            print(program, flag, row(program, flag, seen), kind or "text")


if __name__ == "__main__":
    main()
