//! The names that each guest defines for a template on Azure.

use crate::text::is_among;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    CloudInit,
    Cloudbase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Engine {
    pub agent: Agent,
    /// Without this, a key that Azure's metadata lacks is taken for one that holds anything.
    pub has_exact_metadata: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A single word, such as the host name.
    Word,
    /// Anything at all.
    Opaque,
    /// As `Opaque`, but exact metadata does not have it.
    Absent,
    DataSource(Engine),
    V1(Engine),
    /// `ds.meta_data`.
    Metadata(Engine),
    /// `ds.meta_data.imds`. What lies under its keys depends on Azure's API version.
    Imds(Engine),
}

const WORDS: &str = "instance-id instance_id local-hostname local_hostname";
/// cloud-init's other names under `v1`, which it has at the top as well.
const V1: &str = "_beta_keys availability-zone availability_zone cloud-name cloud_id cloud_name distro \
    distro_release distro_version kernel_release machine platform python_version region subplatform \
    system_platform variant";
/// The rest of its top-level names, with those that only some versions have.
const TOP_LEVEL: &str = "base64_encoded_keys combined_cloud_config features merged_cfg merged_system_cfg \
    sensitive_keys sys_info system_info userdata vendordata";
/// Of its data source for Azure, in any version.
const METADATA: &str = "azure_data public-keys public_keys random_seed";
const IMDS: &str = "compute extended network";
/// What a Python dictionary answers to besides its keys.
const DICTIONARY: &str = "clear copy fromkeys get items keys pop popitem setdefault update values";

impl Engine {
    pub fn lookup(self, name: &str) -> Option<Datum> {
        match name {
            "ds" => Some(Datum::DataSource(self)),
            "v1" => Some(Datum::V1(self)),
            _ if self.agent == Agent::CloudInit && is_among(name, TOP_LEVEL) => Some(Datum::Opaque),
            _ => self.in_v1(name),
        }
    }

    fn in_v1(self, name: &str) -> Option<Datum> {
        if is_among(name, WORDS) {
            return Some(Datum::Word);
        }
        (name == "public_ssh_keys" || (self.agent == Agent::CloudInit && is_among(name, V1)))
            .then_some(Datum::Opaque)
    }

    fn in_metadata(self, name: &str) -> Option<Datum> {
        match (self.agent, name) {
            _ if is_among(name, WORDS) => Some(Datum::Word),
            (Agent::CloudInit, "imds") => Some(Datum::Imds(self)),
            (Agent::CloudInit, _) => is_among(name, METADATA).then_some(Datum::Opaque),
            (Agent::Cloudbase, _) => (name == "hostname").then_some(Datum::Opaque),
        }
    }
}

impl Datum {
    /// `None` where the attribute is certainly undefined.
    pub fn attribute(self, name: &str) -> Option<Datum> {
        let method =
            || (name.starts_with('_') || is_among(name, DICTIONARY)).then_some(Self::Opaque);
        let (engine, found) = match self {
            Self::DataSource(engine) if name == "meta_data" => return Some(Self::Metadata(engine)),
            Self::DataSource(_) => return method(),
            Self::V1(engine) => (engine, engine.in_v1(name)),
            Self::Metadata(engine) => (engine, engine.in_metadata(name)),
            Self::Imds(engine) => (engine, is_among(name, IMDS).then_some(Self::Opaque)),
            Self::Absent => return Some(Self::Absent),
            Self::Word | Self::Opaque => return Some(Self::Opaque),
        };
        found
            .or_else(method)
            .or((!engine.has_exact_metadata).then_some(Self::Absent))
    }
}
