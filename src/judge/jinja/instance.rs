//! The names that each guest defines for a template on Azure.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    CloudInit,
    Cloudbase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A single word, such as the host name.
    Word,
    /// Anything at all.
    Opaque,
    /// `ds`, whose keys are known.
    DataSource,
    /// `v1` or `ds.meta_data`, which may have keys that we do not know.
    Metadata,
}

const WORDS: [&str; 4] = ["local_hostname", "local-hostname", "instance_id", "instance-id"];

/// cloud-init's other top-level names, with those that only some versions have.
const CLOUD_INIT: &str = "_beta_keys availability_zone base64_encoded_keys cloud_id cloud_name \
    combined_cloud_config distro distro_release distro_version features kernel_release machine \
    merged_cfg merged_system_cfg platform python_version region sensitive_keys subplatform sys_info \
    system_info system_platform userdata variant vendordata";

/// What a Python dictionary answers to besides its keys.
const DICTIONARY: &str = "clear copy fromkeys get items keys pop popitem setdefault update values";

impl Engine {
    pub fn lookup(self, name: &str) -> Option<Datum> {
        match name {
            "ds" => Some(Datum::DataSource),
            "v1" => Some(Datum::Metadata),
            "public_ssh_keys" => Some(Datum::Opaque),
            _ if WORDS.contains(&name) => Some(Datum::Word),
            _ => (self == Self::CloudInit && CLOUD_INIT.split(' ').any(|known| known == name)).then_some(Datum::Opaque),
        }
    }
}

impl Datum {
    /// `None` where the attribute is certainly undefined.
    pub fn attribute(self, name: &str) -> Option<Datum> {
        match (self, name) {
            (Self::DataSource, "meta_data") => Some(Self::Metadata),
            (Self::DataSource, _) => {
                (name.starts_with('_') || DICTIONARY.split(' ').any(|method| method == name)).then_some(Self::Opaque)
            }
            (Self::Metadata, _) if WORDS.contains(&name) => Some(Self::Word),
            _ => Some(Self::Opaque),
        }
    }
}
