//! A predicted cloud-config that knows which field gave each line.

use super::layout::Section;
use crate::payload::declared::Item;
use crate::syntax::STAND_IN;

pub struct Draft {
    sections: Vec<Section>,
    /// False once a command has been left out. What the others open or close is then unknown.
    pub has_all_commands: bool,
}

/// A place in a draft.
#[derive(Clone, Copy)]
pub struct Spot {
    section: usize,
    /// The distance from the section's first line.
    pub line: Option<usize>,
}

impl Draft {
    pub(super) fn new(sections: Vec<Section>) -> Self {
        Self {
            sections,
            has_all_commands: true,
        }
    }

    pub fn text(&self) -> String {
        self.sections
            .iter()
            .map(|section| section.text.as_str())
            .collect()
    }

    pub fn spot_of_line(&self, line: usize) -> Option<Spot> {
        let mut first = 1;
        for (index, section) in self.sections.iter().enumerate() {
            let next = first + section.text.matches('\n').count();
            if line < next {
                return Some(Spot {
                    section: index,
                    line: Some(line.saturating_sub(first)),
                });
            }
            first = next;
        }
        None
    }

    pub fn spot_of_field(&self, field: &str) -> Option<Spot> {
        let section = self
            .sections
            .iter()
            .position(|section| section.field == field)?;
        Some(Spot {
            section,
            line: None,
        })
    }

    /// Such as `files[1].content`. `None` for the controller's own text.
    pub fn field_at(&self, spot: Spot) -> Option<&str> {
        Some(self.sections[spot.section].field.as_str()).filter(|field| !field.is_empty())
    }

    /// Replaces what is there with a stand-in.
    /// It keeps its place, so that the fields after it keep their numbers.
    pub fn leave_out(&mut self, spot: Spot) {
        let item = self.sections[spot.section].item;
        let mut stand_in = match item {
            Item::KubeadmFile => return replace_value(&mut self.sections[spot.section].text),
            Item::Command(_) => {
                self.has_all_commands = false;
                format!("  - \"{STAND_IN}\"\n")
            }
            Item::File(_) => format!("-   path: /{STAND_IN}\n"),
            _ => String::new(),
        };
        // An item may have several sections. The first gets the stand-in, and the others nothing.
        for section in self
            .sections
            .iter_mut()
            .filter(|section| section.item == item && !section.field.is_empty())
        {
            section.text = std::mem::take(&mut stand_in);
        }
    }
}

/// For a line of kubeadm's config, which is a key with its value or an item of a list.
fn replace_value(line: &mut String) {
    let separator = if line.trim_start().starts_with("- ") {
        "- "
    } else {
        ": "
    };
    if let Some(start) = line.find(separator) {
        line.replace_range(start + separator.len().., &format!("{STAND_IN}\n"));
    }
}
