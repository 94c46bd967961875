//! The command that makes the node: `kubeadm join` or `kubeadm init`.

use super::Commands;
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
    pub is_controllers: bool,
}

/// The offset of the name and whether the verb is `init`, for each one that is not in a comment.
fn candidates(text: &str) -> impl Iterator<Item = (usize, bool)> {
    let lines = text.split_inclusive('\n').scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
    lines.filter(|(_, line)| line.contains("kubeadm")).filter_map(|(start, line)| {
        let found = KUBEADM.captures(line).filter(|found| !found[3].ends_with("phase"))?;
        let name = found.get(1)?.start();
        (!line[..name].contains('#')).then(|| (start + name, &found[2] == "init"))
    })
}

pub fn runs_kubeadm(text: &str) -> bool {
    text.contains("kubeadm") && candidates(text).next().is_some()
}

impl<'a> Invocation<'a> {
    pub fn find(commands: &'a Commands) -> Option<Self> {
        let is_controllers = |offset: usize| {
            let line = commands.line_around(offset);
            line.contains("bootstrap-success.complete")
                || (commands.is_controllers && line.contains("--config /etc/kubeadm.yml"))
        };
        let (offset, is_init) =
            candidates(&commands.text).min_by_key(|(offset, _)| (!is_controllers(*offset), *offset))?;
        let command = commands.text[offset..].split(['\n', '&', '|', ';', '>']).next().unwrap_or_default();
        let words = command.split([' ', '=', '\'', '"']).filter(|word| !word.is_empty());
        let is_plain = |path: &&str| path.starts_with('/') && !path.contains(['$', '`', '\\']);
        Some(Self {
            offset,
            is_init,
            config: words.clone().skip_while(|word| *word != "--config").nth(1).filter(is_plain),
            has_other_flags: words
                .filter(|word| !["--config", "--v"].contains(word))
                .any(|word| word.starts_with("--") || word == "\\"),
            is_controllers: is_controllers(offset),
        })
    }
}
