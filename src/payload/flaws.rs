//! What a reader can meet that keeps the guest from doing as the author meant.
//!
//! These say what happened. How much it matters, and in which words, is for the rules.

use super::provider::Provider;
use crate::syntax::gzip::UnpackError;

#[derive(Clone, Copy)]
pub enum Emptiness {
    /// Only white space and NULs, or no bytes at all.
    Blank {
        bytes: usize,
        has_nuls: bool,
    },
    AfterHeader,
    InGzip,
    /// A script with only comments.
    Script,
    /// An `#include` with no source.
    Include,
    /// No part of a MIME message holds anything.
    Mime,
    /// Nothing stands between the tags of this name.
    Tag(&'static str),
    /// An Ignition config with only its version.
    Ignition,
}

#[derive(Clone, Debug)]
pub enum Cut {
    InHeader,
    InCharacter {
        line: usize,
    },
    Gzip,
    Json {
        bytes: usize,
    },
    JsonPatch,
    /// Before the closing boundary. Python tolerates that, so the guest runs the cut part.
    Mime {
        bytes: usize,
    },
    /// A boundary ends the last part, but lacks the `--` that ends the message.
    OpenMimeBoundary {
        bytes: usize,
    },
    Tag {
        name: &'static str,
        bytes: usize,
    },
    /// Within a tag that follows the script's.
    AfterTag {
        bytes: usize,
    },
    /// A Talos config lacks this section. Talos is moving its sections, so that is no proof.
    TalosSection(&'static str),
    /// It has the bootstrap controller's layout, but not its last command.
    /// A person may have copied the layout.
    Layout {
        ending: Ending,
        is_certain: bool,
    },
}

impl Cut {
    pub fn is_certain(&self) -> bool {
        !matches!(
            self,
            Self::OpenMimeBoundary { .. }
                | Self::TalosSection(_)
                | Self::Layout {
                    is_certain: false,
                    ..
                }
        )
    }
}

/// Where a cloud-config ends.
#[derive(Clone, Debug)]
pub struct Ending {
    pub bytes: usize,
    /// The file in whose entry it ends, as it may be shown.
    pub file: Option<String>,
}

/// What a payload lacks of what its config declares, or its provider always writes.
#[derive(Clone, Debug)]
pub struct Shortfall {
    pub provider: &'static Provider,
    /// `None` for Ignition, whose JSON is whole.
    pub ending: Option<Ending>,
    pub lacks_final_command: bool,
    /// How many of each sort are missing, such as two of `file`.
    pub missing: Vec<(&'static str, usize)>,
    /// It ends as a whole payload does, so its config may have changed since it was rendered.
    pub may_predate_config: bool,
}

#[derive(Clone, Copy)]
pub enum BadEncoding {
    NotUtf8 {
        line: usize,
    },
    ScriptNotUtf8,
    Utf16 {
        has_header: bool,
    },
    Base64Twice,
    GzipCorrupt,
    GzipTwice,
    GzipIgnition,
    GzipOnWindows,
    /// It mentions MIME-Version, so cloud-init reads it as mail.
    ReadAsMail {
        breaks_yaml: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BadHeader {
    /// It has none that any guest knows.
    None,
    AfterByteOrderMark,
    Indented,
    IndentedShebang,
    AfterOtherLines,
    MisspeltTemplate,
    /// No second header follows the jinja one.
    OnlyJinja,
    ForOtherGuest,
    NoMimeVersion,
    JinjaInWindowsPart,
    UnknownWindowsPart,
    JsonButNotIgnition,
    IgnitionForPowerShell,
    CloudbaseForPowerShell,
}

#[derive(Clone, Copy)]
pub enum BadSyntax {
    /// `is_certain` says that the guest's loader is known to refuse it too.
    Yaml {
        reason: &'static str,
        line: usize,
        is_certain: bool,
    },
    Json {
        line: usize,
        column: usize,
    },
    JsonPatch,
}

/// YAML that other loaders take, and this guest's does not.
#[derive(Clone, Copy)]
pub struct LoaderQuirk {
    pub reason: &'static str,
    pub line: usize,
}

/// A document that parses, but has not the shape that the guest needs.
pub struct BadShape {
    pub kind: Shape,
    pub line: Option<usize>,
}

pub enum Shape {
    NotAMap,
    ArchiveNotAList,
    IncludeNotUrl,
    /// `key` is `runcmd` or `bootcmd`.
    NoCommands {
        key: &'static str,
    },
    CommandsNotAList {
        key: &'static str,
    },
    /// The item with this number, from 1, parses as something such as "a map".
    CommandNotText {
        key: &'static str,
        number: usize,
        parsed_as: &'static str,
    },
    NoFiles,
    FilesNotAList,
    /// cloud-init then writes no file at all. cloudbase-init skips just this one.
    FileNotAMap {
        loses_all: bool,
    },
    FileWithoutPath,
    ContentNotText {
        path: String,
    },
    UnknownEncoding {
        path: String,
    },
    IgnitionVersionInvalid,
    IgnitionVersionNewer,
    /// `list` is such as `storage.files`.
    IgnitionNotAList {
        list: String,
    },
    IgnitionRelativePath {
        list: String,
        path: String,
    },
    IgnitionDuplicate {
        list: String,
        entry: String,
    },
}

impl Shape {
    /// Whether the guest loses all of its files or commands to it.
    pub fn is_fatal(&self) -> bool {
        match self {
            Self::FileNotAMap { loses_all } => *loses_all,
            Self::IncludeNotUrl
            | Self::NoCommands { .. }
            | Self::NoFiles
            | Self::FileWithoutPath
            | Self::ContentNotText { .. }
            | Self::UnknownEncoding { .. }
            | Self::IgnitionVersionNewer => false,
            _ => true,
        }
    }
}

/// Why cloud-init does nothing with a script or a part.
#[derive(Clone, Copy)]
pub enum Skip {
    NoHeader,
    NoShebang,
    NoJinjaHeader,
    UnknownType,
    /// Python garbles an accent in a part that is not encoded, and then cannot decode the part.
    Accent,
}

/// A file, or a config within an Ignition config, whose body cannot be decoded.
pub struct CorruptBody {
    /// Such as `file /etc/a` or `nested config 2`.
    pub name: String,
    pub damage: Damage,
    pub line: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Damage {
    Base64,
    DataUrl,
    GzipCut,
    GzipCorrupt,
    WrongHash,
}

impl Damage {
    /// `None` if the data is only beyond our limits.
    pub(super) fn of_gzip(error: UnpackError) -> Option<Self> {
        match error {
            UnpackError::Cut => Some(Self::GzipCut),
            UnpackError::Corrupt => Some(Self::GzipCorrupt),
            UnpackError::TooLarge => None,
        }
    }
}

pub struct BlankFile {
    /// As it may be shown.
    pub path: String,
    pub line: Option<usize>,
}

/// Why we did not read on. This says nothing against the payload.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    /// This, such as "YAML", is too large or nests too deeply.
    Size(&'static str),
    /// Our parser cannot read this, such as "MIME headers". The guest's may.
    Unreadable(&'static str),
    /// It holds variables that a tool has yet to fill in.
    Variables,
    TemplateNeedsVm,
    TemplateCostUnknown,
}
