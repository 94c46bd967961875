//! The image that a VM is made from.

use std::fmt;

use crate::model::KubernetesVersion;
use crate::payload::Guest;
use crate::text::escaped;

/// The community gallery of CAPZ's reference images.
const REFERENCE_GALLERY: &str = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019";
/// CAPZ takes the default image of some releases up to this one from the marketplace.
const LAST_IN_MARKETPLACE: u16 = 30;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Image {
    /// CAPZ picks the reference image of the machine's version.
    Default,
    Marketplace {
        plan: Plan,
        version: String,
        has_plan: bool,
    },
    Community {
        gallery: String,
        name: String,
        version: String,
        has_plan: bool,
    },
    Gallery {
        subscription: String,
        group: String,
        gallery: String,
        name: String,
        version: String,
        has_plan: bool,
    },
    /// It is named by its ID, or is not filled in yet.
    Other,
}

/// What a marketplace image is sold as.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Plan {
    pub publisher: String,
    pub offer: String,
    pub sku: String,
}

impl Image {
    /// The one that CAPZ picks for `release`, such as `v1.34.3`.
    pub fn default_for(release: &str, guest: Option<Guest>) -> Self {
        let is_in_gallery = release
            .parse()
            .is_ok_and(|it: KubernetesVersion| it.minor > LAST_IN_MARKETPLACE);
        let name = match guest {
            Some(Guest::Linux) if is_in_gallery => "capi-ubun2-2404",
            // An annotation that we do not read can choose another Windows.
            _ => return Self::Other,
        };
        Self::Community {
            gallery: REFERENCE_GALLERY.to_owned(),
            name: name.to_owned(),
            version: release.trim_start_matches('v').to_owned(),
            has_plan: false,
        }
    }

    /// That of the kubelet and kubeadm in it. Only a reference image's name says so.
    pub fn kubernetes_version(&self) -> Option<KubernetesVersion> {
        match self {
            Self::Community {
                gallery, version, ..
            } if gallery.eq_ignore_ascii_case(REFERENCE_GALLERY) => version.parse().ok(),
            // `128.3.20231023` is 1.28.3.
            Self::Marketplace { plan, version, .. } if plan.publisher == "cncf-upstream" => {
                let minor = version
                    .split('.')
                    .next()?
                    .strip_prefix('1')
                    .filter(|minor| minor.len() == 2)?;
                minor.parse().ok().map(|minor| KubernetesVersion { minor })
            }
            _ => None,
        }
    }

    /// Whether CAPZ sends a purchase plan with it.
    pub fn has_plan(&self) -> bool {
        match self {
            Self::Marketplace { has_plan, .. }
            | Self::Community { has_plan, .. }
            | Self::Gallery { has_plan, .. } => *has_plan,
            Self::Default | Self::Other => false,
        }
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escaped(&match self {
            Self::Marketplace { plan, version, .. } => format!(
                "image {}:{}:{}:{version}",
                plan.publisher, plan.offer, plan.sku
            ),
            Self::Community { name, version, .. } | Self::Gallery { name, version, .. } => {
                format!("image {name} {version}")
            }
            Self::Default | Self::Other => "image".to_owned(),
        }))
    }
}
