//! The command that makes the node: `kubeadm join` or `kubeadm init`.

use crate::payload::commands::Commands;
use crate::text::{Pattern, pattern};

/// Where a command may begin, as text. A list's words are in single quotes.
static KUBEADM: Pattern = Pattern::new(|| {
    pattern(
        r"(?mx) (?: ^ | [;&|(] | \x20(?:then|do|else) ) [\x20\t]* (?: '?(?:sudo|exec|time|until|if)'?\x20+ )?
          ( '?[/a-z]*kubeadm(?:\.exe)?'? ) \x20+ '?(init|join)'? (\x20+'?phase|[\x20;]|$)",
    )
});

pub struct Invocation<'a> {
    /// Of the program's name.
    pub offset: usize,
    pub is_init: bool,
    /// The file after `--config`.
    pub config: Option<&'a str>,
    /// It has flags, such as `--node-name`, that may take the place of the file's values.
    pub has_other_flags: bool,
    pub is_from_controller: bool,
}

struct Candidate {
    /// Of the program's name.
    offset: usize,
    is_init: bool,
}

/// Each place where kubeadm may be run, comments aside.
fn candidates(text: &str) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if line.contains("kubeadm")
            && let Some(found) = KUBEADM.captures(line)
            && let Some(name) = found.get(1)
            && !found[3].ends_with("phase")
            && !line[..name.start()].contains('#')
        {
            candidates.push(Candidate {
                offset: start + name.start(),
                is_init: &found[2] == "init",
            });
        }
        start += line.len();
    }
    candidates
}

pub fn runs_kubeadm(text: &str) -> bool {
    text.contains("kubeadm") && !candidates(text).is_empty()
}

impl<'a> Invocation<'a> {
    pub fn find(commands: &'a Commands) -> Option<Self> {
        let is_from_controller = |offset: usize| {
            let line = commands.line_around(offset);
            line.contains("bootstrap-success.complete")
                || (commands.is_from_controller && line.contains("--config /etc/kubeadm.yml"))
        };
        let candidates = candidates(&commands.text);
        let of_controller = candidates
            .iter()
            .find(|candidate| is_from_controller(candidate.offset));
        let Candidate { offset, is_init } = *of_controller.or(candidates.first())?;
        let command = commands.text[offset..]
            .split(['\n', '&', '|', ';', '>'])
            .next()
            .unwrap_or_default();
        let words = command
            .split([' ', '=', '\'', '"'])
            .filter(|word| !word.is_empty());
        let is_plain = |path: &&str| path.starts_with('/') && !path.contains(['$', '`', '\\']);
        Some(Self {
            offset,
            is_init,
            config: words
                .clone()
                .skip_while(|word| *word != "--config")
                .nth(1)
                .filter(is_plain),
            has_other_flags: words
                .filter(|word| !["--config", "--v"].contains(word))
                .any(|word| word.starts_with("--") || word == "\\"),
            is_from_controller: is_from_controller(offset),
        })
    }
}
