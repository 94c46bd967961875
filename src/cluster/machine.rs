//! One description for everything that becomes a VM or a scale set.

use jiff::Timestamp;
use serde_json::Value;

use super::kind::{self, CAPI, Kind, OPENSHIFT, SERVICE_OPERATOR};
use super::object::text;
use super::{CLUSTER_LABEL, Data, Identity, Object, Owner, Progress, Reference, SecretKey};
use crate::examine::Ignore;
use crate::payload::{Guest, Provider};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MachineKind {
    Machine,
    MachinePool,
    OpenShiftMachine,
    OpenShiftMachineSet,
    OperatorVm,
    OperatorScaleSet,
}

impl MachineKind {
    pub const ALL: [Self; 6] = [
        Self::Machine,
        Self::MachinePool,
        Self::OpenShiftMachine,
        Self::OpenShiftMachineSet,
        Self::OperatorVm,
        Self::OperatorScaleSet,
    ];

    pub fn kind(self) -> Kind {
        let (group, name) = match self {
            Self::Machine => (CAPI, "Machine"),
            Self::MachinePool => (CAPI, "MachinePool"),
            Self::OpenShiftMachine => (OPENSHIFT, "Machine"),
            Self::OpenShiftMachineSet => (OPENSHIFT, "MachineSet"),
            Self::OperatorVm => (SERVICE_OPERATOR, "VirtualMachine"),
            Self::OperatorScaleSet => (SERVICE_OPERATOR, "VirtualMachineScaleSet"),
        };
        Kind { group, name }
    }

    /// A single machine uses its payload once. The others make new VMs from it for as long as they live.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Machine | Self::OpenShiftMachine | Self::OperatorVm)
    }

    /// `None` where the payload is in the object itself.
    pub fn secret_key(self) -> Option<SecretKey> {
        match self {
            Self::Machine | Self::MachinePool => Some(SecretKey::Value),
            Self::OpenShiftMachine | Self::OpenShiftMachineSet => Some(SecretKey::UserData),
            Self::OperatorVm | Self::OperatorScaleSet => None,
        }
    }

    /// The Cluster API machine or pool that owns a config or an infrastructure object.
    pub(super) fn owner_of(object: &Object) -> Option<(Self, Owner)> {
        object.metadata.owner_references.iter().find_map(|owner| {
            let kind = [Self::Machine, Self::MachinePool].into_iter().find(|kind| owner.is(kind.kind()))?;
            Some((kind, owner.clone()))
        })
    }
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub kind: MachineKind,
    pub id: Identity,
    /// Whether this is a VM on Azure that takes customData. Nothing else is judged.
    pub is_azure: bool,
    pub cluster: Option<String>,
    /// The MachineSet or control plane that made it.
    pub controller: Option<Owner>,
    /// What it shares with machines made from the same template.
    pub family: Option<String>,
    pub secret_name: Option<String>,
    pub config: Option<Reference>,
    pub infra: Option<Reference>,
    /// Cluster API keeps these three on the infrastructure object instead.
    pub guest: Option<Guest>,
    pub resource_group: Option<String>,
    pub hardware: Vec<(&'static str, String)>,
    /// Azure Service Operator's customData.
    pub inline: Option<Data>,
    pub ignore: Ignore,
    pub created: Option<Timestamp>,
    pub is_deleting: bool,
    pub is_paused: bool,
    pub progress: Progress,
}

impl Machine {
    pub fn parse(object: &Object) -> Option<Self> {
        let kind = MachineKind::ALL.into_iter().find(|kind| object.is(kind.kind()))?;
        let mut machine = Self {
            kind,
            id: object.identity(),
            is_azure: false,
            cluster: text(&object.spec["clusterName"])
                .or_else(|| object.label(CLUSTER_LABEL))
                .or_else(|| object.label("machine.openshift.io/cluster-api-cluster")),
            controller: object.controller().cloned(),
            family: (object.label("cluster.x-k8s.io/deployment-name"))
                .or_else(|| object.label("machine.openshift.io/cluster-api-machineset"))
                .or_else(|| object.label("cluster.x-k8s.io/set-name"))
                .or_else(|| object.controller().map(|owner| owner.name.clone())),
            secret_name: None,
            config: None,
            infra: None,
            guest: None,
            resource_group: None,
            hardware: Vec::new(),
            inline: None,
            ignore: object.ignore(),
            created: object.created(),
            is_deleting: object.is_deleting(),
            is_paused: !object.metadata.annotations["cluster.x-k8s.io/paused"].is_null(),
            progress: Progress::parse(object),
        };
        match kind {
            MachineKind::Machine => machine.read_cluster_api(&object.spec, kind::AZURE_MACHINE),
            MachineKind::MachinePool => {
                machine.read_cluster_api(&object.spec["template"]["spec"], kind::AZURE_MACHINE_POOL);
            }
            MachineKind::OpenShiftMachine => machine.read_openshift(&object.spec),
            MachineKind::OpenShiftMachineSet => machine.read_openshift(&object.spec["template"]["spec"]),
            MachineKind::OperatorVm => machine.read_service_operator(&object.spec),
            MachineKind::OperatorScaleSet => machine.read_service_operator(&object.spec["virtualMachineProfile"]),
        }
        Some(machine)
    }

    fn read_cluster_api(&mut self, spec: &Value, infra: Kind) {
        self.secret_name = text(&spec["bootstrap"]["dataSecretName"]);
        self.config = Reference::parse(&spec["bootstrap"]["configRef"]);
        self.infra = Reference::parse(&spec["infrastructureRef"]);
        let takes_no_data = spec["bootstrap"]["dataSecretName"] == "" && self.config.is_none();
        self.is_azure = self.infra.as_ref().is_some_and(|reference| reference.kind == infra.name) && !takes_no_data;
    }

    fn read_openshift(&mut self, spec: &Value) {
        let provider = &spec["providerSpec"]["value"];
        self.is_azure = provider["kind"] == "AzureMachineProviderSpec" || provider["vmSize"].is_string();
        // The Machine API ignores the reference's namespace.
        self.secret_name = text(&provider["userDataSecret"]["name"]);
        self.guest = match guest_of(&provider["osDisk"]) {
            Some(Guest::Windows) => Some(Guest::PowerShell),
            guest => guest,
        };
        self.resource_group = text(&provider["resourceGroup"]);
        self.hardware = hardware_of(provider);
    }

    fn read_service_operator(&mut self, profile: &Value) {
        let data = Data::from_base64(profile["osProfile"].get("customData").filter(|data| !data.is_null()));
        self.is_azure = data != Data::Missing;
        self.guest = crate::azure::request::guest_of_profile(profile);
        self.inline = Some(data);
    }

    pub fn provider(&self) -> Option<&'static Provider> {
        Provider::of_kind(&self.config.as_ref()?.kind)
    }

    /// The Secret that it names, or else the one that its config is going to write.
    pub fn expected_secret(&self) -> Option<String> {
        self.secret_name
            .clone()
            .or_else(|| Some(self.provider()?.secret_name(&self.config.as_ref()?.name, &self.id.name)))
    }

    pub fn infra_kind(&self) -> Kind {
        if self.kind.is_single() { kind::AZURE_MACHINE } else { kind::AZURE_MACHINE_POOL }
    }
}

pub fn guest_of(os_disk: &Value) -> Option<Guest> {
    match os_disk["osType"].as_str()?.to_ascii_lowercase().as_str() {
        "linux" => Some(Guest::Linux),
        "windows" => Some(Guest::Windows),
        _ => None,
    }
}

/// Settings in which a stuck machine may differ from its healthy siblings.
pub(super) fn hardware_of(spec: &Value) -> Vec<(&'static str, String)> {
    let settings = [
        ("image", &spec["image"]),
        ("VM size", &spec["vmSize"]),
        ("subnet", &spec["subnet"]),
        ("subnet", &spec["networkInterfaces"][0]["subnetName"]),
        ("zone", &spec["zone"]),
        ("zone", &spec["failureDomain"]),
    ];
    settings.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name, value.to_string())).collect()
}
