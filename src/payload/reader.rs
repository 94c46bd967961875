//! The state of one pass over one payload: the document so far, and how much work is left.

use super::declared::Declared;
use super::document::{Completeness, Document};
use super::flaws::{BadEncoding, BadShape, Cut, Limit, Shape};
use super::provider::Provider;
use crate::syntax::STAND_IN;
use crate::syntax::yaml::Node;
use crate::text::line_at;

/// Of parts within parts.
const MAX_DEPTH: usize = 6;
/// What is charged for the memory that these take, in bytes of plain text.
const COST_OF_PART: usize = 1_024;
const COST_OF_FLAW: usize = 128;

/// What reads the payload on the VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guest {
    /// cloud-init, Ignition or Talos, which the payload's format tells apart.
    Linux,
    /// cloudbase-init.
    Windows,
    /// OpenShift's Windows machines hand the file straight to PowerShell.
    PowerShell,
}

/// Who rendered a payload, and from what. That says how it must end.
#[derive(Clone, Copy, Default)]
pub struct Provenance<'a> {
    pub provider: Option<&'static Provider>,
    pub declared: Option<&'a Declared>,
}

/// What to take for granted where only the VM knows.
#[derive(Clone, Copy)]
pub struct Assumptions {
    pub guest: Guest,
    /// What jinja prints for a value of unknown shape.
    pub value: &'static str,
    /// Without this, a key that Azure's metadata lacks is taken to hold a value.
    pub has_exact_metadata: bool,
}

impl Assumptions {
    pub fn usual(guest: Guest) -> Self {
        Self {
            guest,
            value: STAND_IN,
            has_exact_metadata: true,
        }
    }
}

pub struct Reader<'a> {
    pub assumed: Assumptions,
    /// It holds for the whole payload, so a part has none.
    pub provenance: Provenance<'a>,
    /// In bytes read, decoded or parsed. Whatever finds too little of it left sets it to zero.
    pub budget: usize,
    pub document: Document,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(assumed: Assumptions, provenance: Provenance<'a>, budget: usize) -> Self {
        Self {
            assumed,
            provenance,
            budget,
            document: Document::default(),
            depth: 0,
        }
    }

    pub fn is_linux(&self) -> bool {
        self.assumed.guest == Guest::Linux
    }

    pub fn is_in_part(&self) -> bool {
        self.depth > 0
    }

    /// Takes `work` from the budget, and says whether there was enough. `what` is such as "YAML".
    pub fn spend(&mut self, work: usize, what: &'static str) -> bool {
        self.budget = self.budget.saturating_sub(work);
        if self.budget == 0 {
            self.stop_at(Limit::Size(what));
        }
        self.budget > 0
    }

    pub fn stop_at(&mut self, limit: Limit) {
        self.document.limit.get_or_insert(limit);
    }

    pub fn prove(&mut self, completeness: Completeness) {
        self.document.proof = self.document.proof.max(completeness);
    }

    pub fn note_shape(&mut self, kind: Shape, node: Option<Node>) {
        self.spend(COST_OF_FLAW, "list of faults");
        self.document.bad_shapes.push(BadShape {
            kind,
            line: node.map(Node::line),
        });
    }

    /// Runs `read` on a new document, and gives that.
    pub fn inner_document(&mut self, read: impl FnOnce(&mut Self)) -> Document {
        let outer = std::mem::take(&mut self.document);
        read(self);
        std::mem::replace(&mut self.document, outer)
    }

    /// As `inner_document`, for a part. `None` past our limits.
    pub fn part(&mut self, read: impl FnOnce(&mut Self)) -> Option<Document> {
        if self.depth == MAX_DEPTH {
            self.stop_at(Limit::Size("nesting of parts"));
            return None;
        }
        if !self.spend(COST_OF_PART, "list of parts") {
            return None;
        }
        let provenance = std::mem::take(&mut self.provenance);
        self.depth += 1;
        let document = self.inner_document(read);
        self.depth -= 1;
        self.provenance = provenance;
        Some(document)
    }

    /// Makes the bytes the document's text. `None` if they are not UTF-8.
    pub fn text<'b>(&mut self, bytes: &'b [u8]) -> Option<&'b str> {
        self.document.text = bytes.to_vec();
        let error = match std::str::from_utf8(bytes) {
            Ok(text) => return Some(text),
            Err(error) => error,
        };
        let line = line_at(bytes, error.valid_up_to());
        match error.error_len() {
            None => self.document.cuts.push(Cut::InCharacter { line }),
            Some(_) => self
                .document
                .bad_encodings
                .push(BadEncoding::NotUtf8 { line }),
        }
        None
    }
}
