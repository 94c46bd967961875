//! The one entry to the readers.

use super::document::Document;
use super::header::{self, Header};
use super::reader::{Assumptions, Guest, Provenance, Reader};
use super::{cloud_init, cloudbase, powershell};

/// The most bytes of customData that Azure takes.
pub const AZURE_LIMIT: usize = 65_535;

/// The work is taken from `budget`, which is zero afterwards if it may have been too little.
pub fn read(
    bytes: &[u8],
    provenance: Provenance,
    assumed: Assumptions,
    budget: &mut usize,
) -> Document {
    let emptiness = header::blank(bytes);
    // No guest ever sees a payload that Azure refuses.
    if emptiness.is_some() || bytes.len() > AZURE_LIMIT {
        return Document {
            emptiness,
            ..Document::default()
        };
    }
    let mut reader = Reader::new(assumed, provenance, *budget);
    match assumed.guest {
        Guest::Linux => cloud_init::read(bytes, &mut reader),
        Guest::Windows => cloudbase::read(bytes, &mut reader),
        Guest::PowerShell => powershell::read_file(bytes, &mut reader),
    }
    *budget = reader.budget;
    reader.document
}

/// Some formats are written for one guest only.
pub fn implied_guest(bytes: &[u8]) -> Option<Guest> {
    let has_byte_order_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
    match Header::of(&header::without_mark(bytes))? {
        Header::WindowsScript | Header::PowerShellTag if has_byte_order_mark => {
            Some(Guest::PowerShell)
        }
        Header::WindowsScript | Header::PowerShellTag => Some(Guest::Windows),
        Header::Json | Header::Archive | Header::JsonPatch | Header::Boothook | Header::Include => {
            Some(Guest::Linux)
        }
        _ => None,
    }
}
