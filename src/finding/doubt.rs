//! Why something that would be an error is not proved, and so is a warning.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    OnlyOnLinux,
    OnlyOnWindows,
    /// It shows in our rendering of a template, which the VM's may not match.
    Rendering,
    ConfigMayHaveChanged,
    SecretMayHaveChanged,
    ImageMayLackAgent,
    NodeJoined,
    /// A machine with the same payload has joined.
    TwinJoined,
    MayBeRewritten,
    /// It is in a file that only some images read.
    ImageMayIgnoreFile,
    /// The real RKE2 and k3s were not run.
    NotConfirmedForProvider,
    MayRunAnotherWay,
    AnotherPart,
    MayBePatched,
    PatchIsOff,
}

impl Doubt {
    pub(super) fn sentence(self) -> &'static str {
        match self {
            Self::OnlyOnLinux => "That is so only on Linux, and the guest is not known.",
            Self::OnlyOnWindows => "That is so only on Windows, and the guest is not known.",
            Self::Rendering => "The template may render otherwise on the VM.",
            Self::ConfigMayHaveChanged => {
                "Its config may have changed since, so it is not held back."
            }
            Self::SecretMayHaveChanged => {
                "The Secret may have been rewritten since this VM was created, as happens when a token or a CA rotates."
            }
            Self::ImageMayLackAgent => "That matters only if its image has cloudbase-init.",
            Self::MayBeRewritten => "Something that runs earlier may change that.",
            Self::ImageMayIgnoreFile => {
                "That is so if the image's kubelet takes its flags from this file."
            }
            Self::NotConfirmedForProvider => "That is so if RKE2 or k3s passes it on as it is.",
            Self::MayRunAnotherWay => "One of its commands may run kubeadm in another way.",
            Self::AnotherPart => "Another of its parts may make up for that.",
            Self::MayBePatched => "A patch may change that.",
            Self::PatchIsOff => "No Cluster at hand turns that patch on.",
            Self::NodeJoined => "Its node has joined all the same.",
            Self::TwinJoined => {
                "A machine with the same payload, version and image has joined, so this is a warning."
            }
        }
    }
}
