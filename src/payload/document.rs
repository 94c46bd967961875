//! What one guest makes of a payload, or of one part of it.

use serde::Serialize;

use super::flaws::{
    BadEncoding, BadHeader, BadShape, BadSyntax, BlankFile, CorruptBody, Cut, Emptiness, Limit,
    LoaderQuirk, Shortfall, Skip,
};
use super::ignition::IgnitionConfig;
use super::setup::Setup;
use crate::syntax::jinja::Rendered;
use crate::syntax::yaml::{Node, Stream};

/// How far a payload is known to be whole. Ordered from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Completeness {
    #[default]
    Unproved,
    /// The provider's last own command is there. What may follow it is unknown.
    Partial,
    /// All that the config declares is there, or a container closes.
    Proved,
}

/// It holds the payload's secrets, so it has no `Debug`.
#[derive(Default)]
pub struct Document {
    /// The text in which line numbers count. It is kept for YAML and jinja.
    pub text: Vec<u8>,

    // What it holds.
    pub jinja: Option<Box<Jinja>>,
    pub(super) cloud_config: Option<Stream<'static>>,
    pub ignition: Option<IgnitionConfig>,
    pub parts: Vec<Part>,
    /// The paths that an `#include` names on the guest itself.
    pub local_includes: Vec<String>,
    /// Its files and commands. `None` if a flaw keeps the guest from using them.
    pub setup: Option<Setup>,

    // How it compares with its config.
    pub holds_declared: bool,
    /// It holds all that is declared, but in another order.
    pub is_reordered: bool,
    pub shortfall: Option<Shortfall>,
    pub(super) proof: Completeness,

    // What the reader met.
    pub emptiness: Option<Emptiness>,
    pub cuts: Vec<Cut>,
    pub bad_encodings: Vec<BadEncoding>,
    pub bad_header: Option<BadHeader>,
    pub bad_syntax: Option<BadSyntax>,
    pub loader_quirk: Option<LoaderQuirk>,
    pub bad_shapes: Vec<BadShape>,
    pub corrupt_bodies: Vec<CorruptBody>,
    pub blank_files: Vec<BlankFile>,
    pub skip: Option<Skip>,
    /// It is a part whose characters beyond ASCII cloud-init turns into escapes.
    pub has_escaped_characters: bool,
    pub limit: Option<Limit>,
}

/// What jinja does with a document. Each number is a line of the template.
#[derive(Default)]
pub struct Jinja {
    /// The bootstrap controller wrote the template, so its author may not know that it is one.
    pub is_from_controller: bool,
    /// Why it cannot be rendered, whatever the VM's metadata.
    pub error: Option<(&'static str, usize)>,
    /// A tag looks into a key that Azure's metadata lacks, so nothing is rendered.
    pub uses_absent_key: Option<usize>,
    pub prints_absent_key: Option<usize>,
    pub prints_undefined_name: Option<usize>,
    pub first_comment: Option<usize>,
    /// As in bash's `${#name}`.
    pub first_comment_after_dollar: Option<usize>,
    /// A tag takes the line break between two lines of a file.
    pub first_joined_line: Option<usize>,
    pub rendering: Option<Rendering>,
}

pub struct Rendering {
    pub document: Document,
    /// The guest renders the same text, apart from the VM's own values.
    pub is_exact: bool,
    /// Other values on the VM could give the text another shape.
    pub depends_on_values: bool,
    /// A control character stands outside all tags, so it breaks the YAML however they render.
    pub always_breaks_yaml: bool,
    pub(super) source: String,
    pub(super) rendered: Rendered,
}

/// A part of a MIME message, an entry of an archive, or a config within an Ignition config.
pub struct Part {
    /// Such as "part 2".
    pub name: String,
    pub document: Document,
    /// It runs kubeadm, or no other part runs at all.
    pub is_needed: bool,
    /// Another part may do what this one fails to.
    pub has_backup: bool,
}

impl Rendering {
    /// The template's line that gave this line of the rendered document, where that is known.
    pub fn source_line(&self, line: usize) -> Option<usize> {
        let in_source = self.rendered.source_line(&self.source, line)?;
        // The source begins after the header.
        Some(in_source + 1)
    }
}

impl Document {
    /// The map at the top of a cloud-config.
    pub fn cloud_config(&self) -> Option<Node<'_>> {
        self.cloud_config.as_ref()?.documents().next()
    }

    pub fn rendering(&self) -> Option<&Rendering> {
        self.jinja.as_ref()?.rendering.as_ref()
    }

    /// What jinja renders it to, or else itself.
    pub fn rendered(&self) -> &Self {
        self.rendering()
            .map_or(self, |rendering| &rendering.document)
    }

    pub fn is_empty(&self) -> bool {
        self.rendered().emptiness.is_some()
    }

    pub fn is_skipped(&self) -> bool {
        self.skip.is_some() || self.rendered().skip.is_some()
    }

    /// Whether `test` holds for this document or for any within it.
    fn any(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || self
                .rendering()
                .is_some_and(|rendering| rendering.document.any(test))
            || self.parts.iter().any(|part| part.document.any(test))
    }

    pub fn is_for_windows(&self) -> bool {
        self.any(|document| document.setup.as_ref().is_some_and(Setup::is_for_windows))
    }

    pub fn completeness(&self) -> Completeness {
        let may_be_cut = self.shortfall.is_some() || self.any(|document| !document.cuts.is_empty());
        if may_be_cut || self.is_empty() {
            Completeness::Unproved
        } else {
            self.proof.max(self.rendered().proof)
        }
    }

    /// Whether a flaw keeps the guest from getting as far as the commands.
    pub(super) fn stops_guest(&self) -> bool {
        self.shortfall.is_some()
            || self.loader_quirk.is_some()
            || !self.corrupt_bodies.is_empty()
            || self.bad_shapes.iter().any(|shape| shape.kind.is_fatal())
    }
}
