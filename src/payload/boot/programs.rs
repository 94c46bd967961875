//! What a command may do, going by the name of its program.

use crate::syntax::shell::{Command, Word};
use crate::text::is_among;

/// These run the rest of their arguments.
const WRAPPERS: &str = "command env exec nice nohup stdbuf sudo time timeout";
/// A variable in front of one of these holds `sudo` or nothing, as in `$SUDO ctr images pull`.
const AFTER_SUDO: &str = "apt-get chmod chown cp crictl ctr curl mkdir mv sed systemctl tar tee";
/// Whatever their arguments, these change no file's content and run no text.
const INERT: &str = ": [ [[ basename break chgrp chmod chown continue crictl ctr date df dirname dmesg echo ethtool \
    exit false getent grep groupadd hostname hostnamectl id ip ip6tables iptables journalctl kubeadm kubectl logger ls \
    lsblk lsmod mkdir modprobe nft nproc nslookup ping printf ps pwd read return seq service set setenforce shift \
    sleep stat swapoff swapon sync sysctl systemctl test timedatectl touch true udevadm ufw ulimit umask uname unset \
    update-ca-certificates update-ca-trust useradd usermod wait wc which whoami";
/// These touch only what their arguments name, and run no text of ours.
const FILE_TOOLS: &str = "apt apt-get apt-key apt-mark awk base64 blkid cat cd containerd cp curl cut dd declare dnf \
    dpkg envsubst export fallocate gpg gunzip head install jq ln local mkfs mkfs.ext4 mkfs.xfs mkswap mount mv openssl \
    parted readonly rm rmdir rpm sed sha256sum sort tail tar tdnf tee tr umount unzip wget yq yum zypper";
/// Starting another unit runs a program that we do not know.
const STOCK_UNITS: &str = "auditd chrony chronyd containerd crio docker iscsid kubelet multipathd networking \
    NetworkManager nfs-common ntp ntpd open-iscsi rpcbind rsyslog ssh sshd waagent walinuxagent";
/// These run a file, or what they read.
const INTERPRETERS: &str =
    ". ansible-playbook ansible-pull bash dash eval perl pwsh python python3 sh source";
const BASH_BUILTINS: &str = "[[ declare let mapfile popd pushd readarray shopt source typeset";

#[derive(PartialEq, Eq)]
pub enum Program {
    Inert,
    FileTool,
    Unknown,
}

pub fn name_of(word: &Word) -> &str {
    let in_system_folder = [
        "/usr/local/bin/",
        "/usr/bin/",
        "/usr/sbin/",
        "/bin/",
        "/sbin/",
    ];
    in_system_folder
        .iter()
        .find_map(|folder| word.text.strip_prefix(folder))
        .unwrap_or(&word.text)
}

/// Its words from the program that does the work, past `sudo` and the like with their settings.
pub fn unwrapped(command: &Command) -> &[Word] {
    if let [variable, program, ..] = command.words.as_slice()
        && variable.has_expansion
        && is_among(name_of(program), AFTER_SUDO)
    {
        return &command.words[1..];
    }
    if !command.words.first().is_some_and(is_wrapper) {
        return &command.words;
    }
    let is_skipped = |word: &&Word| {
        is_wrapper(word)
            || word
                .text
                .starts_with(|c: char| c == '-' || c.is_ascii_digit())
            || word.text.contains('=')
    };
    &command.words[command.words.iter().take_while(is_skipped).count()..]
}

fn is_wrapper(word: &Word) -> bool {
    is_among(name_of(word), WRAPPERS)
}

pub fn program_of(command: &Command) -> Program {
    let only_looks_up = matches!(command.words.as_slice(), [name, flag, ..] if name.text == "command" && flag.text == "-v");
    match unwrapped(command).first().map(name_of) {
        // An assignment may hold a path for a later command.
        None => Program::FileTool,
        Some("systemctl") if starts_other_unit(unwrapped(command)) => Program::Unknown,
        Some(name) if only_looks_up || is_among(name, INERT) => Program::Inert,
        Some(name) if is_among(name, FILE_TOOLS) => Program::FileTool,
        Some(_) => Program::Unknown,
    }
}

pub fn is_stock_unit(unit: &str) -> bool {
    unit.starts_with("systemd-") || is_among(unit.trim_end_matches(".service"), STOCK_UNITS)
}

/// Whether it runs code that is the image's own or was downloaded, and so may do anything.
/// A program that is called by its bare name is taken for an everyday tool.
pub fn runs_unseen_code(command: &Command) -> bool {
    let words = unwrapped(command);
    let Some((program, arguments)) = words.split_first() else {
        return false;
    };
    let name = name_of(program);
    if is_among(name, INTERPRETERS) {
        let has_inline_code =
            texts(arguments).any(|word| ["-c", "-e", "-m", "-pe", "-pi", "-ne"].contains(&word));
        return !has_inline_code || arguments.iter().any(|word| word.text == "$");
    }
    let is_own =
        name.contains('/') || program.text.starts_with("/usr/local/") || has_script_suffix(name);
    is_own || program.has_expansion || (name == "systemctl" && starts_new_unit(words))
}

pub fn is_interpreter(word: &Word) -> bool {
    is_among(name_of(word), INTERPRETERS)
}

pub fn has_script_suffix(word: &str) -> bool {
    let suffix = word.rsplit_once('.').map_or("", |(_, suffix)| suffix);
    is_among(&suffix.to_lowercase(), "bash bat cmd pl ps1 py sh")
}

/// An image's own unit is started. An everyday service is restarted, to take a new setting.
fn starts_new_unit(words: &[Word]) -> bool {
    starts_other_unit(words) && !texts(words).any(|word| word == "restart" || word == "disable")
}

fn starts_other_unit(words: &[Word]) -> bool {
    texts(words).any(|word| ["start", "restart", "--now"].contains(&word))
        && texts(words)
            .filter(|word| !word.starts_with('-'))
            .skip(2)
            .any(|unit| !is_stock_unit(unit))
}

fn texts(words: &[Word]) -> impl Iterator<Item = &str> {
    words.iter().map(|word| word.text.as_str())
}

pub fn is_kubeadm(command: &Command) -> bool {
    match unwrapped(command) {
        [name, verb, rest @ ..] => {
            name.text.ends_with("kubeadm")
                && ["init", "join"].contains(&verb.text.as_str())
                && texts(rest).next() != Some("phase")
        }
        _ => false,
    }
}

pub fn reboots(command: &Command) -> bool {
    let [name, arguments @ ..] = unwrapped(command) else {
        return false;
    };
    let has_any = |wanted: &[&str]| texts(arguments).any(|argument| wanted.contains(&argument));
    match name_of(name) {
        "reboot" | "poweroff" | "halt" => true,
        "shutdown" => !has_any(&["-c"]),
        "systemctl" => has_any(&["reboot", "poweroff", "halt", "kexec"]),
        "init" | "telinit" => has_any(&["0", "6"]),
        _ => false,
    }
}

/// Whether the script's own shell ends here: `exit`, or `exec` with a program.
pub fn ends_shell(command: &Command) -> bool {
    command.always_runs
        && match command.words.as_slice() {
            [name, ..] if name.text == "exit" => true,
            [name, ..] if name.text == "exec" => unwrapped(command)
                .first()
                .is_some_and(|it| !it.has_expansion),
            _ => false,
        }
}

/// Dash parses it, and then fails or does something else.
pub fn needs_bash(command: &Command) -> bool {
    let has_braces = |word: &Word| {
        let inside = word
            .text
            .split_once('{')
            .and_then(|(_, rest)| rest.split_once('}'))
            .map(|(inside, _)| inside);
        !word.has_quotes
            && inside.is_some_and(|inside| inside.contains(',') || inside.contains(".."))
    };
    let [name, arguments @ ..] = command.words.as_slice() else {
        return false;
    };
    is_among(&name.text, BASH_BUILTINS)
        || (name.text == "set" && texts(arguments).any(|argument| argument == "pipefail"))
        || (["[", "test"].contains(&name.text.as_str())
            && texts(arguments).any(|argument| argument == "=="))
        || (name.text == "return" && command.always_runs)
        || arguments.iter().any(has_braces)
}
