#!/usr/bin/env python3
"""Compares `bootcheck check` with PyYAML and Jinja2 on seeded mutations of sound payloads.

Fails if bootcheck calls one payload a template or syntax error that they accept, or if it catches
fewer than 99% of those that they reject.
"""

import argparse
import base64
import collections
import json
import random
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import yaml
from jinja2.sandbox import SandboxedEnvironment

ROOT = Path(__file__).resolve().parent.parent
HEADER = "## template: jinja\n"
BATCH = 1000
SYNTAX_CODES = ["metadata-undefined", "syntax-invalid", "template-invalid", "yaml-unloadable"]
SEED_FILES = ["linux-worker", "windows-worker", "linux-every-field", "linux-pool", "yaml-only-after-jinja"]
WRITTEN_SEEDS = [
    "#cloud-config\npackages: [jq, 'curl', {name: git}]\nbase: &base {owner: root, permissions: 0644}\n"
    "write_files:\n  - <<: *base\n    path: /etc/a\n    content: >-\n      folded\n      text\n"
    '  - path: "/etc/b"\n    content: !!binary |\n      aGVsbG8=\n'
    "runcmd:\n  - [sh, -c, 'echo it''s up']  # a comment\n  - \"echo \\\"two\\\"\n    lines\"\n  - plain\n    text\n"
    "? expires\n: 2027-01-31\n",
    HEADER + "#cloud-config\n{% set role = 'worker' %}\nhostname: {{ v1.local_hostname | lower }}\nruncmd:\n"
    "{# one for each disk #}\n{% for disk in ['a', 'b'] %}\n  - mount /dev/{{ disk }} /srv/{{ role }}\n{% endfor %}\n"
    "  - {% raw %}docker ps --format '{{.Names}}'{% endraw %}\n\n  - echo {{ ds.meta_data['instance_id'] }}\n"
    "  - crictl ps -o {{ '{{.Name}}' }}\n  - echo {{ '${#' }}disks[@]}\n",
]
FRAGMENTS = [
    *"{}[]:,-?#&*!|>'\"%@`=\\ \t\n\r.~<+(09aZ_",
    *["\x00", "\x1b", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", "é", "🚀"],
    *[": ", "- ", "? ", " #", "\n  ", "\n- ", "\n---\n", "\n...\n", "\n\t", "\r\n", "  ", "''", '""', "\\x", "\\u12"],
    *["&a ", "*a", "!!str ", "!!int ", "!x ", "<<: ", "|-", ">+", "|2", "%YAML 1.1\n", "2026-02-30", "0x_", "yes"],
    *["{{", "}}", "{%", "%}", "{#", "#}", "{{-", "-}}", "{%-", "-%}", "${#x[@]}", "${x}", "{{.Name}}", "{{ end }}"],
    *["{{ x }}", "{{ x.y }}", "{{ a-b }}", "{{ x | nope }}", "{{ x | default('d') }}", "{{ 1 + 1 }}", "{{ 'a' }}"],
    *["{% raw %}", "{% endraw %}", "{% if true %}", "{% else %}", "{% endif %}", "{% set y = 1 %}", " is ", " if "],
]


class Placeholder(jinja2.DebugUndefined):
    """Both guests print an undefined name instead of failing."""

    def __str__(self) -> str:
        return f"CI_MISSING_JINJA_VAR/{self._undefined_name}"


NAMES = {"local_hostname": "node-1", "local-hostname": "node-1", "instance_id": "i-1", "instance-id": "i-1"}
INSTANCE_DATA = {"ds": {"meta_data": NAMES}, "v1": NAMES, **NAMES}
ENGINES = {
    "linux": SandboxedEnvironment(undefined=Placeholder, trim_blocks=True, extensions=["jinja2.ext.do"]),
    "windows": jinja2.Environment(undefined=Placeholder, trim_blocks=True),
}
# cloudbase-init's loader also builds Python objects, which no mutation here asks for.
LOADERS: dict[str, Any] = {"linux": yaml.SafeLoader, "windows": yaml.CSafeLoader}


def is_accepted(payload: str, guest: str) -> bool:
    try:
        if payload.startswith(HEADER):
            body = payload.removeprefix(HEADER)
            payload = ENGINES[guest].from_string(body).render(INSTANCE_DATA)
            payload += "\n" if guest == "linux" and body.endswith("\n") else ""
        yaml.load(payload, LOADERS[guest])
    except Exception:
        return False
    return True


def seeds() -> Iterator[str]:
    for name in SEED_FILES:
        documents = yaml.safe_load_all((ROOT / f"tests/corpus/sound/{name}.yaml").read_text())
        [secret] = [document for document in documents if document["kind"] == "Secret"]
        yield base64.b64decode(secret["data"]["value"]).decode()
    yield from WRITTEN_SEEDS


def mutate(payload: str, rng: random.Random) -> str:
    """One to three edits after the header lines, which neither library reads."""
    start = payload.index("#cloud-config\n") + len("#cloud-config\n")
    head, body = payload[:start], payload[start:]
    for _ in range(rng.randint(1, 3)):
        marks = [at for at, char in enumerate(body) if char in "\n{}:-'\"|"]
        at = rng.choice(marks) + rng.randint(0, 2) if marks and rng.random() < 0.6 else rng.randint(0, len(body))
        lines = body.splitlines(keepends=True) or [""]
        line = rng.randrange(len(lines))
        match rng.randrange(10):
            case 0:
                body = body[:at] + body[at + rng.randint(1, 8) :]
            case 1:
                body = body[:at]
            case 2:
                lines[line] = " " * rng.randint(0, 8) + lines[line].lstrip(" ")
                body = "".join(lines)
            case 3:
                lines.insert(rng.randrange(len(lines)), lines[line] if rng.random() < 0.5 else lines.pop(line))
                body = "".join(lines)
            case 4:
                body = body[:at] + rng.choice(FRAGMENTS) + body[at + 1 :]
            case _:
                body = body[:at] + rng.choice(FRAGMENTS) + body[at:]
    return head + body


def errors_of(payloads: list[str], guest: str, program: str) -> list[list[dict[str, str]]]:
    with tempfile.TemporaryDirectory() as folder:
        names = [str(index) for index in range(len(payloads))]
        for name, payload in zip(names, payloads, strict=True):
            Path(folder, name).write_bytes(payload.encode())
        command = [program, "check", "--os", guest, "-o", "json", *names]
        output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout
    results = json.loads(output)["results"]
    return [[finding for finding in result["findings"] if finding["severity"] == "error"] for result in results]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bootcheck", type=Path, default=ROOT / "target/debug/bootcheck")
    parser.add_argument("--os", choices=list(ENGINES), default="linux")
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, default=ROOT / "target/disagreements", help="where disagreements go")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    args.keep.mkdir(parents=True, exist_ok=True)

    rng, originals = random.Random(args.seed), list(seeds())
    tally: collections.Counter[str] = collections.Counter()
    for first in range(0, args.count, BATCH):
        payloads = [mutate(rng.choice(originals), rng) for _ in range(min(BATCH, args.count - first))]
        found = errors_of(payloads, args.os, str(args.bootcheck.resolve()))
        for index, (payload, errors) in enumerate(zip(payloads, found, strict=True), first):
            if is_accepted(payload, args.os):
                is_refused = any(error["code"] in SYNTAX_CODES for error in errors)
                outcome = "false-error" if is_refused else "accepted"
            else:
                outcome = "caught" if errors else "missed"
            tally[outcome] += 1
            if outcome in ("false-error", "missed"):
                (args.keep / f"{outcome}-{args.os}-{args.seed}-{index}").write_bytes(payload.encode())

    rejected = tally["caught"] + tally["missed"]
    share = tally["caught"] / max(rejected, 1)
    print(f"{args.os}, seed {args.seed}, PyYAML {yaml.__version__}, Jinja2 {jinja2.__version__}")
    print(f"they accept {args.count - rejected}; bootcheck calls {tally['false-error']} a template or syntax error")
    print(f"they reject {rejected}; bootcheck catches {tally['caught']} ({share:.2%})")
    return 0 if tally["false-error"] == 0 and share >= 0.99 else 1


if __name__ == "__main__":
    sys.exit(main())
