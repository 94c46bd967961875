//! The reasons for which a proved error refuses nothing.

pub const IGNORE_ANNOTATION: &str = "bootcheck.dev/ignore";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Waiver {
    Annotation,
    Setting,
    VmExists,
    Deleting,
    Moving,
    Restoring,
    OldFault,
    Template,
    /// The objects that could hold another waiver were not read.
    NotConfirmed,
}

impl Waiver {
    pub(super) fn sentence(self) -> &'static str {
        match self {
            Self::Annotation => "The annotation bootcheck.dev/ignore makes this a warning.",
            Self::Setting => "The setting --warn-only makes this a warning.",
            Self::VmExists => "Its VM already exists, so nothing is held back.",
            Self::Deleting => "The machine is being deleted, so nothing is held back.",
            Self::Moving => {
                "Its cluster is paused, as during clusterctl move, so nothing is held back."
            }
            Self::Restoring => "It is being restored, so nothing is held back.",
            Self::OldFault => "It had this fault before, so the update is not held back.",
            Self::Template => "Machines made from it as it is will be refused, or never join.",
            Self::NotConfirmed => {
                "It is let through, because nothing at hand shows that a machine will boot from it."
            }
        }
    }
}
