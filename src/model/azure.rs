//! VMs and scale sets: their names, what Azure holds, and the request that creates one.

use jiff::Timestamp;

use super::Data;
use crate::payload::{Guest, Payload};

/// Windows limits computer names, so CAPZ shortens long ones. Two names can shorten to one.
pub fn name_on_windows(name: &str, is_scale_set: bool) -> String {
    let tail = name.get(name.len().saturating_sub(5)..).unwrap_or_default();
    match name.get(..9) {
        Some(_) if is_scale_set && name.len() > 9 => format!("win-{tail}"),
        Some(head) if !is_scale_set && name.len() > 15 => {
            format!("{}-{tail}", head.strip_suffix('-').unwrap_or(head))
        }
        _ => name.to_owned(),
    }
}

/// Whether an Azure name could be the short form of a longer one.
pub fn may_be_shortened(name: &str, is_scale_set: bool) -> bool {
    if is_scale_set {
        name.len() == 9 && name.starts_with("win-")
    } else {
        matches!(name.len(), 14 | 15) && name.as_bytes()[name.len() - 6] == b'-'
    }
}

/// A VM or a scale set. Azure ignores case in all three names, so they are held in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId {
    pub subscription: String,
    pub group: String,
    pub is_scale_set: bool,
    pub name: String,
}

impl ResourceId {
    /// Reads a request's path or a providerID. Children, such as extensions, are not VMs.
    pub fn parse(id: &str) -> Option<Self> {
        let id = percent_encoding::percent_decode_str(id)
            .decode_utf8_lossy()
            .to_lowercase();
        let parts: Vec<_> = id
            .trim_start_matches("azure:")
            .split('/')
            .filter(|part| !part.is_empty())
            .collect();
        let [
            "subscriptions",
            subscription,
            "resourcegroups",
            group,
            "providers",
            "microsoft.compute",
            kind,
            name,
        ] = parts[..]
        else {
            return None;
        };
        let is_scale_set = kind == "virtualmachinescalesets";
        (is_scale_set || kind == "virtualmachines").then(|| Self {
            subscription: subscription.to_owned(),
            group: group.to_owned(),
            is_scale_set,
            name: name.to_owned(),
        })
    }
}

impl std::fmt::Display for ResourceId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = if self.is_scale_set { "scale set" } else { "VM" };
        f.write_str(&crate::text::escaped(&format!(
            "{kind} {}/{}",
            self.group, self.name
        )))
    }
}

/// One VM: by itself or in a Flexible scale set, or an instance of a Uniform one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vm {
    pub resource: ResourceId,
    /// The instance's ID, where `resource` is a Uniform scale set.
    pub instance: Option<String>,
}

impl Vm {
    pub fn parse(id: &str) -> Option<Self> {
        if let Some(resource) = ResourceId::parse(id) {
            return (!resource.is_scale_set).then_some(Self {
                resource,
                instance: None,
            });
        }
        let id = id.to_lowercase();
        let (scale_set, instance) = id.rsplit_once("/virtualmachines/")?;
        Some(Self::in_scale_set(ResourceId::parse(scale_set)?, instance))
    }

    /// A Uniform instance has a number, and its name is the set's with that.
    /// A Flexible one has a name of its own.
    pub fn in_scale_set(scale_set: ResourceId, name: &str) -> Self {
        let name = name.to_lowercase();
        let id = name
            .strip_prefix(&format!("{}_", scale_set.name))
            .unwrap_or(&name);
        if id.len() < 8 && id.parse::<u32>().is_ok() {
            return Self {
                instance: Some(id.to_owned()),
                resource: scale_set,
            };
        }
        Self {
            resource: ResourceId {
                is_scale_set: false,
                name,
                ..scale_set
            },
            instance: None,
        }
    }

    pub fn name(&self) -> String {
        self.instance
            .as_ref()
            .map_or(self.resource.name.clone(), |id| {
                format!("{}_{id}", self.resource.name)
            })
    }
}

/// A VM or a scale set as Azure holds it.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub created: Option<Timestamp>,
    /// CAPZ's `capz-custom-data-hash`.
    pub hash_tag: Option<String>,
    /// Its own, or those of its instances.
    pub failures: Vec<VmFailure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VmFailure {
    pub vm: Option<String>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    /// Only the VM's state shows the failure.
    State,
    Code(String),
    /// A code that is not known to be Azure's. It could be any text, so it is not kept.
    UnknownCode,
}

impl Reason {
    pub fn code(&self) -> Option<&str> {
        if let Self::Code(code) = self {
            Some(code)
        } else {
            None
        }
    }
}

/// A controller's request to create a VM or a scale set.
pub struct VmRequest {
    pub resource: ResourceId,
    pub cluster: Option<String>,
    /// It comes from OpenShift's Machine API.
    pub is_openshift: bool,
    pub guest: Option<Guest>,
    pub custom_data: Data,
    /// The whole groups of base64 that is cut, from which the cut can still be recognised.
    pub readable_start: Option<Payload>,
}

impl VmRequest {
    /// As much of its customData as can be read.
    pub fn payload(&self) -> Payload {
        self.custom_data
            .payload()
            .or(self.readable_start.as_ref())
            .cloned()
            .unwrap_or_else(|| Payload::new(""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_windows_names_are_shortened_as_capz_does() {
        for (name, is_scale_set, short) in [
            ("demo-md-win-txnmf-dcbjn", false, "demo-md-w-dcbjn"),
            ("demo-win-md-txnmf-dcbjn", false, "demo-win-dcbjn"),
            ("demo-mp-win-0", true, "win-win-0"),
        ] {
            assert_eq!(name_on_windows(name, is_scale_set), short);
            assert!(may_be_shortened(short, is_scale_set));
        }
        assert_eq!(name_on_windows("fifteen-letters", false), "fifteen-letters");
        assert_eq!(name_on_windows("nine-long", true), "nine-long");
    }

    #[test]
    fn only_a_vm_or_scale_set_itself_is_a_resource() {
        let vm = "/subscriptions/S/resourceGroups/RG/providers/Microsoft.Compute/virtualMachines/a";
        assert_eq!(
            ResourceId::parse(&format!("azure://{vm}"))
                .unwrap()
                .to_string(),
            "VM rg/a"
        );
        assert_eq!(ResourceId::parse(&format!("{vm}/extensions/b")), None);
    }
}
