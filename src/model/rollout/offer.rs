//! What Azure offers a rollout's subscription in its location.
//! Each part is `None` if it was not read.

use super::image::Image;

#[derive(Default)]
pub struct Offer {
    pub location: String,
    /// The inner `None` means that the location has no such size.
    pub size: Option<Option<Size>>,
    pub quotas: Option<Vec<Quota>>,
    /// The image that was looked up, and what Azure has under its name.
    pub image: Option<(Image, Option<ImageOffer>)>,
    /// What could not be read, each with why.
    pub errors: Vec<(&'static str, String)>,
}

#[derive(Clone)]
pub struct Size {
    pub name: String,
    /// The name of its quota, such as `standardDSv3Family`.
    pub family: String,
    pub cores: Option<u64>,
    /// The subscription may not use it anywhere in this location.
    pub is_restricted: bool,
    /// Those in which the subscription may use it.
    pub zones: Vec<String>,
    /// Such as `V1` and `V2`.
    pub generations: Vec<String>,
    /// `x64` or `Arm64`.
    pub architecture: Option<String>,
}

/// In cores.
#[derive(Clone)]
pub struct Quota {
    pub name: String,
    pub used: u64,
    pub limit: u64,
}

#[derive(Clone)]
pub struct ImageOffer {
    pub generation: Option<String>,
    pub architecture: Option<String>,
    pub is_deprecated: bool,
    /// It has a purchase plan, which each VM must name.
    pub needs_plan: bool,
    /// `None` if it has no terms, or they were not read.
    pub are_terms_accepted: Option<bool>,
}
