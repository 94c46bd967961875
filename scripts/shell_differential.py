#!/usr/bin/env python3
"""Compares `bootcheck check` with `dash -n` and `bash -n` on seeded command lists and on installed scripts.

Each is followed by a kubeadm command. Fails if bootcheck calls a syntax error what either shell parses,
or calls kubeadm swallowed where either shell parses it as a command. Nothing is ever run.
"""

import argparse
import collections
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BATCH = 500
KUBEADM = "kubeadm join --config /run/kubeadm/kubeadm-join-config.yaml"
SENTINEL = " && echo success > /run/cluster-api/bootstrap-success.complete\n"
SHELLS = [["dash", "-n"], ["bash", "--posix", "-n"], ["bash", "-n"]]
# By whether no shell reaches kubeadm, and whether bootcheck says so.
OUTCOMES = {(False, False): "sound", (False, True): "false-error", (True, False): "missed", (True, True): "caught"}
COMMANDS = [
    "swapoff -a",
    "mkdir -p /mnt/{a,b} && chmod 700 /mnt/a || exit 1",
    """echo "it's $(hostname -s) at `date +%s`" >> /var/log/a 2>&1""",
    """sed -i 's/"a"/"b"/; s/(c)/\\1/' /etc/a # don't ask""",
    'if [ ! -d "${DIR:-/a b}" ]; then\n  echo no\nelif true; then :; else exit 1\nfi',
    'for d in a "b c" $(ls /x); do\n  echo "${d%%.*} ${#d} ${d#\'a\'}"\ndone',
    "while read -r a b; do echo $((a << 2 | (b + 1))); done < /etc/a",
    "until curl -sf http://a/b?c=d\\&e; do sleep 1; done",
    'case "$(uname -m)" in\n  x86_64|amd64) A=a ;;\n  (arm*) A=b ;;\n  *) exit 1\nesac',
    "x=$(case $a in a) echo ')' ;; esac)",
    "cat > /etc/a <<EOF\na = \"$HOME\" it's\n$(date) \\\nb\nEOF",
    "cat <<-'END' | tee /etc/b\n\t`a\n\tEND",
    "x=$(cat <<E\na)\nE\n)",
    "f() {\n  local a=$1\n  (cd /; exit 0) &\n}",
    "! { true; false; } | cat \\\n  -n",
    "a=(1 'b c' [2]=d); a+=(e); echo ${a[@]:1} ${a/b/c} ${!a} $'a\\'b'",
    'if [[ $a =~ ^(a|b)+$ && -n "$c" ]]; then cat <<< "$a" &> /dev/null; fi',
    "function g { diff <(ls a) <(ls b) |& cat; }",
    "for ((i = 0; i < 3; i++)); do ((n += i)); done",
    "exec 3>&1 > >(tee /var/log/a)",
    "time { select a in b; do break; done; }",
]
FRAGMENTS = [
    *"'\"`\\$(){}[]<>|&;#!=*?~ \t\n-a1",
    *["$(", "${", "$((", "))", "<<", "<<-", "<<E\n", "\nE\n", "\nEOF\n", "&&", "||", ";;", ";&", "\\\n", "$'", "()"],
    *[f" {word} " for word in "if then elif else fi for in do done while case esac { } [[ ]] ! time function".split()],
    *[f"\n{word}\n" for word in "fi done esac } then do".split()],
]


def mutate(text: str, rng: random.Random) -> str:
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        at = rng.randint(0, len(text))
        removed = rng.choice([0, 0, 1, rng.randint(1, 8), len(text)])
        text = text[:at] + (rng.choice(FRAGMENTS) if removed < 2 else "") + text[at + removed :]
    return text


def generated(count: int, rng: random.Random) -> Iterator[list[str]]:
    for _ in range(count):
        commands = rng.sample(COMMANDS, rng.randint(1, 3))
        index = rng.randrange(len(commands))
        commands[index] = mutate(commands[index], rng)
        yield commands


def installed(folders: list[Path]) -> Iterator[str]:
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        try:
            if path.is_symlink() or not path.is_file() or path.stat().st_size > 50_000:
                continue
            text = path.read_text()
        except (OSError, UnicodeDecodeError):
            continue
        first_line = text.partition("\n")[0]
        if first_line.startswith("#!") and ("/sh" in first_line or "bash" in first_line) and text.isascii():
            yield text


def parses(shell: list[str], script: str) -> bool:
    done = subprocess.run(shell, input=script.encode(), capture_output=True, check=False)
    return done.returncode == 0


def fate(shell: list[str], commands: list[str]) -> str:
    before = "".join(command + "\n" for command in commands)
    if not parses(shell, before + KUBEADM + SENTINEL):
        return "broken"
    # Where kubeadm's name stands as a command, a `fi` is a syntax error. Where it is data, it is none.
    return "swallowed" if parses(shell, before + "fi " + KUBEADM + SENTINEL) else "reached"


def rules_of(lists: list[list[str]], program: str) -> list[str]:
    """For each: `exit`, `unreached` or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        names = [str(index) for index in range(len(lists))]
        for name, commands in zip(names, lists, strict=True):
            runcmd = json.dumps([*commands, KUBEADM + SENTINEL.rstrip()])
            Path(folder, name).write_text(f"#cloud-config\nruncmd: {runcmd}\n")
        command = [program, "check", "--os", "linux", "-o", "json", *names]
        output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout
    rules = []
    for result in json.loads(output)["results"]:
        messages = [it["message"] for it in result["findings"] if "kubeadm never runs, because" in it["message"]]
        rules.append("" if not messages else "exit" if "`exit`" in messages[0] else "unreached")
    return rules


def compare(name: str, lists: list[list[str]], args: argparse.Namespace) -> bool:
    tally: collections.Counter[str] = collections.Counter()
    for first in range(0, len(lists), BATCH):
        batch = lists[first : first + BATCH]
        for index, (commands, rule) in enumerate(zip(batch, rules_of(batch, str(args.bootcheck)), strict=True), first):
            is_lost = all(fate(shell, commands) != "reached" for shell in SHELLS)
            # A shell that only parses cannot confirm an exit.
            outcome = rule if rule == "exit" else OUTCOMES[is_lost, bool(rule)]
            tally[outcome] += 1
            if outcome in ("false-error", "missed"):
                (args.keep / f"{outcome}-{name}-{args.seed}-{index}").write_text("\n".join(commands) + "\n")
    lost = tally["caught"] + tally["missed"]
    print(f"{name}: a shell reaches kubeadm in {tally['sound'] + tally['false-error']}, ", end="")
    print(f"{tally['false-error']} false errors; none does in {lost}, {tally['caught']} caught; {tally['exit']} exit")
    return tally["false-error"] == 0 and tally["caught"] >= 0.75 * lost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bootcheck", type=Path, default=ROOT / "target/debug/bootcheck")
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scripts", type=Path, nargs="*", default=[Path("/usr/bin"), Path("/usr/sbin")])
    parser.add_argument("--keep", type=Path, default=ROOT / "target/disagreements", help="where disagreements go")
    args = parser.parse_args()
    args.bootcheck = args.bootcheck.resolve()
    args.keep.mkdir(parents=True, exist_ok=True)

    rng, scripts = random.Random(args.seed), list(installed(args.scripts))
    # Without `exit`, the whole of a script is parsed.
    scripts = [script.replace("exit", "echo").replace("exec", "echo") for script in scripts]
    groups = {
        "generated": list(generated(args.count, rng)),
        "installed": [[script] for script in scripts],
        "installed-mutated": [[mutate(script, rng)] for script in scripts],
    }
    return 0 if all([compare(name, lists, args) for name, lists in groups.items()]) else 1


if __name__ == "__main__":
    sys.exit(main())
