//! The programs' command lines, from kubeadm's config,
//! the kubelet's environment, and RKE2's or k3s's config.

use crate::payload::boot::kubeadm_config::{KubeadmConfig, items};
use crate::payload::setup::{File, Setup};
use crate::syntax::yaml::{self, Dialect, Node};

pub const KUBELET: &str = "kubelet";
const MAX_ARGUMENTS: usize = 400;
/// A real environment file or config is far smaller.
pub const MAX_FILE: usize = 16 << 10;
const ENVIRONMENT_FILES: [&str; 2] = ["/etc/default/kubelet", "/etc/sysconfig/kubelet"];
const EXTRA_ARGS: &str = "KUBELET_EXTRA_ARGS=";
const RANCHER_CONFIGS: [&str; 2] = [
    "/etc/rancher/rke2/config.yaml",
    "/etc/rancher/k3s/config.yaml",
];
/// systemd removes these on their way to the kubelet, by rules that we do not follow.
pub const QUOTING: [char; 3] = ['"', '\'', '\\'];
/// kubeadm writes these with a backslash, so they reach the kubelet as letters.
pub const ESCAPED: [char; 3] = ['\t', '\n', '\r'];

/// How a setting gets to its program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Kubeadm,
    /// `KUBELET_EXTRA_ARGS`. Each image chooses the files from which that comes.
    Environment,
    /// RKE2 or k3s.
    Rancher,
}

/// Where a setting is written.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub file: &'a File,
    /// Within that file.
    pub line: usize,
    pub via: Via,
    /// Set for one of this program's flags.
    pub flag_of: Option<&'static str>,
}

impl Spot<'_> {
    /// Whether a message may show a name from here that bootcheck does not know.
    /// kubeadm's flags come from the config. Any other file may come from a Secret.
    pub fn may_be_quoted(self) -> bool {
        self.via == Via::Kubeadm && self.flag_of.is_some()
    }
}

pub struct Argument<'a> {
    pub program: &'static str,
    /// Without the two dashes, and with `-` for `_`, as the programs take it.
    pub name: String,
    /// `None` where we cannot tell what the program gets.
    pub value: Option<String>,
    /// The value before systemd splits or unquotes it.
    pub written: String,
    /// A space has cut off a word that is no flag. The kubelet takes that for a command, and exits.
    pub has_stray_word: bool,
    pub name_spot: Spot<'a>,
    pub value_spot: Spot<'a>,
}

impl<'a> Argument<'a> {
    fn new(program: &'static str, name: &str, value: Option<&str>, spot: Spot<'a>) -> Self {
        Self {
            program,
            name: name.replace('_', "-"),
            value: value.map(str::to_owned),
            written: value.unwrap_or_default().to_owned(),
            has_stray_word: false,
            name_spot: spot,
            value_spot: spot,
        }
    }
}

/// In the order of the command line, so that a later one wins.
pub(super) fn all<'a>(setup: &'a Setup, config: Option<&KubeadmConfig<'a>>) -> Vec<Argument<'a>> {
    let mut all = config.map(of_kubeadm).unwrap_or_default();
    for file in &setup.files {
        let path = file.path.as_str();
        let Some(body) = file.body.as_deref().filter(|body| body.len() <= MAX_FILE) else {
            continue;
        };
        if all.len() >= MAX_ARGUMENTS {
            break;
        }
        let is_drop_in = path.contains("/kubelet.service.d/") && path.ends_with(".conf");
        let is_environment = is_drop_in || ENVIRONMENT_FILES.contains(&path);
        let is_last = || {
            setup
                .file(path)
                .is_some_and(|last| std::ptr::eq(last, file))
        };
        if is_environment && body.contains(EXTRA_ARGS) && is_last() {
            all.extend(of_environment(file, body));
        } else if RANCHER_CONFIGS.contains(&path) && is_last() {
            all.extend(of_rancher(file, body));
        }
    }
    all.truncate(MAX_ARGUMENTS);
    all
}

fn spot<'a>(file: &'a File, line: usize, via: Via, program: &'static str) -> Spot<'a> {
    Spot {
        file,
        line,
        via,
        flag_of: Some(program),
    }
}

fn of_kubeadm<'a>(config: &KubeadmConfig<'a>) -> Vec<Argument<'a>> {
    let mut all = Vec::new();
    for flag in config.flags().into_iter().take(MAX_ARGUMENTS) {
        let spot_of = |node: Node| spot(config.file, node.line(), Via::Kubeadm, flag.program);
        // An alias can repeat a long text in every flag.
        let value = flag
            .value
            .and_then(Node::text)
            .filter(|value| value.len() <= MAX_FILE / 4);
        let Some(name) = flag.name.text().filter(|name| name.len() <= 256) else {
            continue;
        };
        let mut argument = Argument::new(flag.program, name, value, spot_of(flag.name));
        argument.value_spot = spot_of(flag.value.unwrap_or(flag.name));
        let more = if flag.program == KUBELET {
            split_as_systemd(&mut argument)
        } else {
            // The kubelet fills `$(NAME)` in from the pod's environment.
            argument.value.take_if(|value| value.contains("$("));
            Vec::new()
        };
        all.push(argument);
        all.extend(more);
        if all.len() >= MAX_ARGUMENTS {
            break;
        }
    }
    all
}

/// kubeadm puts all the kubelet's flags in one variable, which systemd splits at spaces.
/// Gives the further flags that the value holds.
fn split_as_systemd<'a>(argument: &mut Argument<'a>) -> Vec<Argument<'a>> {
    if argument.written.contains(QUOTING) {
        argument.value = None;
        return Vec::new();
    }
    let has_escape = argument.written.contains(ESCAPED);
    argument.value.take_if(|_| has_escape);
    let Some((value, rest)) = argument.written.split_once(' ') else {
        return Vec::new();
    };
    let words: Vec<_> = rest.split_ascii_whitespace().collect();
    argument.has_stray_word = words.first().is_some_and(|word| !word.starts_with('-'));
    if argument.has_stray_word || has_escape {
        argument.value = None;
        return Vec::new();
    }
    argument.value = Some(value.to_owned());
    of_words(&words, argument.value_spot)
}

fn of_words<'a>(words: &[&str], spot: Spot<'a>) -> Vec<Argument<'a>> {
    let mut all = Vec::new();
    for (index, word) in words.iter().enumerate().take(MAX_ARGUMENTS) {
        let Some(flag) = word.strip_prefix("--").filter(|flag| !flag.is_empty()) else {
            continue;
        };
        let Some((name, value)) = flag.split_once('=') else {
            // Only the program knows whether the next word is its value.
            all.push(Argument::new(KUBELET, flag, None, spot));
            continue;
        };
        let mut argument = Argument::new(KUBELET, name, Some(value), spot);
        argument.has_stray_word = words
            .get(index + 1)
            .is_some_and(|next| !next.starts_with('-'));
        argument.value.take_if(|_| argument.has_stray_word);
        all.push(argument);
    }
    all
}

/// The last assignment to `KUBELET_EXTRA_ARGS`, in an environment file or a unit's drop-in.
fn of_environment<'a>(file: &'a File, body: &str) -> Vec<Argument<'a>> {
    let mut last = None;
    let mut start = 0;
    for (line, number) in body.split_inclusive('\n').zip(1..) {
        let opening = line.trim_start();
        if opening.starts_with(EXTRA_ARGS)
            || (opening.starts_with("Environment=") && line.contains(EXTRA_ARGS))
        {
            last = Some((start, number));
        }
        start += line.len();
    }
    let Some((start, number)) = last else {
        return Vec::new();
    };
    let joined = body[start..].replace("\\\n", " ");
    let line = joined.lines().next().unwrap_or_default().trim();
    let Some(value) = assigned_value(line).filter(|value| !value.contains(QUOTING)) else {
        return Vec::new();
    };
    let words: Vec<_> = value.split_ascii_whitespace().collect();
    of_words(&words, spot(file, number, Via::Environment, KUBELET))
}

fn assigned_value(line: &str) -> Option<String> {
    if let Some(assignments) = line.strip_prefix("Environment=") {
        let assignments = shlex::split(assignments)?;
        return assignments
            .iter()
            .find_map(|it| it.strip_prefix(EXTRA_ARGS))
            .map(str::to_owned);
    }
    let value = line.strip_prefix(EXTRA_ARGS)?;
    let unquoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    Some(unquoted('"').or(unquoted('\'')).unwrap_or(value).to_owned())
}

/// RKE2 and k3s pass each item on to the kubelet whole.
fn of_rancher<'a>(file: &'a File, body: &str) -> Vec<Argument<'a>> {
    let Ok(yaml) = yaml::load(body, Dialect::Go, 1_000) else {
        return Vec::new();
    };
    let mut all = Vec::new();
    for key in ["kubelet-arg", "node-label", "node-taint"] {
        let list = yaml.documents().next().and_then(|config| config.get(key));
        for item in items(list) {
            let Some(text) = item.text().filter(|text| text.len() <= MAX_FILE / 4) else {
                continue;
            };
            let (name, value) = match key {
                "node-label" => ("node-labels", Some(text)),
                "node-taint" => ("register-with-taints", Some(text)),
                _ => text
                    .split_once('=')
                    .map_or((text, None), |(name, value)| (name, Some(value))),
            };
            let spot = spot(file, item.line(), Via::Rancher, KUBELET);
            all.push(Argument::new(
                KUBELET,
                name.trim_start_matches('-'),
                value,
                spot,
            ));
        }
    }
    all
}
