//! The value that counts for each of the kubelet's settings: a flag's, or else the last file's.

use super::arguments::{self, Argument, KUBELET, Spot, Via};
use super::kubelet_files::{self, KubeletFile};
use crate::payload::boot::kubeadm_config::{KubeadmConfig, items};
use crate::payload::setup::Setup;
use crate::syntax::STAND_IN;
use crate::syntax::go_values::{parse_bool, parse_decimal};
use crate::syntax::yaml::{Node, Value};

pub struct Settings<'a> {
    setup: &'a Setup,
    /// Of all the programs.
    pub arguments: Vec<Argument<'a>>,
    pub kubelet_files: Vec<KubeletFile<'a>>,
}

/// One value, from a flag or from a file.
#[derive(Clone)]
pub struct Setting<'a> {
    /// As its author would look for it: `--max-pods` or `maxPods`.
    pub name: String,
    pub spot: Spot<'a>,
    written: Written<'a>,
}

#[derive(Clone, Copy)]
enum Written<'a> {
    Flag(&'a str),
    Field(Node<'a>),
}

impl<'a> Settings<'a> {
    pub fn of(setup: &'a Setup, config: Option<&KubeadmConfig<'a>>) -> Self {
        let arguments = arguments::all(setup, config);
        let kubelet_files = kubelet_files::all(setup, config, &arguments);
        Self {
            setup,
            arguments,
            kubelet_files,
        }
    }

    /// The kubelet's flags of this name.
    pub fn flags_named(&self, name: &str) -> impl Iterator<Item = &Argument<'a>> {
        self.arguments
            .iter()
            .filter(move |it| it.program == KUBELET && it.name == name)
    }

    /// `None` if it is not set, or we cannot tell which value counts.
    /// `field` is empty for a mere flag.
    pub fn get(&self, flag: &str, field: &str) -> Option<Setting<'_>> {
        let setting = match self.flags_named(flag).last() {
            // kubeadm sorts its flags, and so the last that is written may not be the last that is
            // passed.
            Some(last)
                if last.name_spot.via == Via::Kubeadm && self.flags_named(flag).count() > 1 =>
            {
                return None;
            }
            Some(last) => last.setting()?,
            None => self.last_field(field)?,
        };
        (!self.is_set_by_code(flag)).then_some(setting)
    }

    /// Whether nothing in the payload sets it. The cluster's own configuration still may.
    pub fn is_unset(&self, flag: &str, field: &str) -> bool {
        let sets_it = |file: &KubeletFile| {
            !file.is_read() || file.fields().iter().any(|(name, _)| *name == field)
        };
        self.flags_named(flag).next().is_none()
            && !self.kubelet_files.iter().any(sets_it)
            && !self.setup.may_have_other_files()
            && !self.is_set_by_code(flag)
    }

    /// The value that the last file gives this field.
    /// `None` also if a later file, which we cannot read, may change it.
    pub fn last_field(&self, field: &str) -> Option<Setting<'_>> {
        for file in self.kubelet_files.iter().rev() {
            if !file.is_read() {
                return None;
            }
            if let Some((_, value)) = file.fields().into_iter().rfind(|(name, _)| *name == field) {
                let node = value.filter(|_| !self.setup.may_have_other_files())?;
                return Some(Setting {
                    name: field.to_owned(),
                    spot: file.spot(node.line()),
                    written: Written::Field(node),
                });
            }
        }
        None
    }

    /// Whether several files set the field. A map's entries are then merged.
    pub fn is_merged(&self, field: &str) -> bool {
        let fields = self.kubelet_files.iter().flat_map(KubeletFile::fields);
        fields.filter(|(name, _)| *name == field).count() > 1
    }

    /// A command or a script may add the flag in a way that we do not follow.
    fn is_set_by_code(&self, flag: &str) -> bool {
        let is_followed = |path: &str| {
            self.arguments
                .iter()
                .any(|it| it.name_spot.file.path == path)
        };
        let written = format!("--{flag}");
        let mut files = self.setup.files.iter();
        let mut other_code = [&self.setup.commands.text, &self.setup.boot_commands.text]
            .into_iter()
            .chain(&self.setup.units);
        !flag.is_empty()
            && (other_code.any(|code| code.contains(&written))
                || files.any(|file| {
                    file.body
                        .as_ref()
                        .is_some_and(|body| body.contains(&written))
                        && !is_followed(&file.path)
                }))
    }
}

impl Argument<'_> {
    /// `None` if we cannot tell what the program gets.
    pub fn setting(&self) -> Option<Setting<'_>> {
        Some(Setting {
            name: format!("--{}", self.name),
            spot: self.value_spot,
            written: Written::Flag(self.value.as_deref()?),
        })
    }
}

/// A scalar as text. `None` for one that only the VM or a later tool knows.
fn known_text(node: Node<'_>) -> Option<&str> {
    match node.value() {
        Value::Text(text) | Value::Number(text) => known(text),
        Value::Bool(value) => Some(if *value { "true" } else { "false" }),
        _ => None,
    }
}

fn known(text: &str) -> Option<&str> {
    (!text.contains(STAND_IN)).then_some(text)
}

impl<'a> Setting<'a> {
    pub fn node(&self) -> Option<Node<'a>> {
        match self.written {
            Written::Field(node) => Some(node),
            Written::Flag(_) => None,
        }
    }

    pub fn text(&self) -> Option<&'a str> {
        match self.written {
            Written::Flag(text) => known(text),
            Written::Field(node) => known_text(node),
        }
    }

    pub fn number(&self) -> Option<i64> {
        parse_decimal(self.text()?)
    }

    pub fn boolean(&self) -> Option<bool> {
        parse_bool(self.text()?)
    }

    /// The known items of a list. A flag has commas between them.
    pub fn items(&self) -> Vec<&'a str> {
        match self.written {
            Written::Flag(text) => text
                .split(',')
                .filter(|item| !item.is_empty())
                .filter_map(known)
                .collect(),
            Written::Field(node) => items(Some(node)).filter_map(known_text).collect(),
        }
    }

    /// The entries of a map, each with its value if that is known.
    /// In a flag, `separator` stands between the two.
    pub fn pairs(&self, separator: char) -> Vec<(&'a str, Option<&'a str>)> {
        match self.written {
            Written::Flag(text) => {
                let pairs = text
                    .split(',')
                    .filter_map(|pair| pair.split_once(separator));
                pairs
                    .filter_map(|(key, value)| Some((known(key.trim())?, known(value.trim()))))
                    .collect()
            }
            Written::Field(node) => {
                // In a patch, null deletes a key, and a key with `$` is an instruction.
                let pairs = node
                    .pairs()
                    .filter(|(_, value)| !matches!(value.value(), Value::Null));
                let pairs =
                    pairs.filter_map(|(key, value)| Some((known(key.text()?)?, known_text(value))));
                pairs.filter(|(key, _)| !key.starts_with('$')).collect()
            }
        }
    }

    /// Whether a part of it is known only to the VM or a later tool.
    pub fn has_unknown_part(&self) -> bool {
        match self.written {
            Written::Flag(text) => known(text).is_none(),
            Written::Field(node) => {
                !node.is_map() && node.items().next().is_none() && known_text(node).is_none()
            }
        }
    }

    /// All its text, to look for placeholders in and to tell it from other values.
    pub fn whole_text(&self) -> String {
        match self.written {
            Written::Flag(text) => text.to_owned(),
            Written::Field(node) => {
                let parts = node
                    .pairs()
                    .flat_map(|(key, value)| [key, value])
                    .chain(node.items())
                    .chain([node]);
                let parts: Vec<_> = parts.take(64).filter_map(known_text).collect();
                format!("{} {}", self.name, parts.join(" "))
            }
        }
    }
}
