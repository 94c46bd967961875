"""What the scripts that write tables from Kubernetes' programs share."""

import re
import subprocess
from pathlib import Path

PROGRAMS = ["kubelet", "kube-apiserver", "kube-controller-manager", "kube-scheduler"]
TAKES, EXITS, NOT_YET, UNKNOWN = "+", "-", ".", "?"


def output(program: Path, *args: str) -> str:
    done = subprocess.run([program, *args], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=60, check=False)
    return done.stdout.decode(errors="replace")


def minor_of(folder: Path) -> int:
    found = re.search(r"v1\.(\d+)\.", output(folder / "kubelet", "--version"))
    if not found:
        raise SystemExit(f"{folder}/kubelet does not say its version")
    return int(found[1])


def neighbours(seen: dict[int, str], minor: int) -> tuple[str, str]:
    """The marks of the nearest releases at hand, before and after."""
    before = max(known for known in seen if known <= minor)
    after = min(known for known in seen if known >= minor)
    return seen[before], seen[after]
