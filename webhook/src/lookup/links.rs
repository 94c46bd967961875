//! The names of a machine and of its objects, which is all that is needed to read them side by side.

use bootcheck::judge::{KubernetesVersion, Provider};
use bootcheck::model::{Machine, MachineKind};

/// One is kept for every machine, so it is small.
#[derive(Clone, Debug)]
pub struct Links {
    pub kind: MachineKind,
    pub namespace: Box<str>,
    pub name: Box<str>,
    pub secret: Option<Box<str>>,
    pub infra: Option<Box<str>>,
    pub config: Option<(&'static Provider, Box<str>)>,
    pub cluster: Option<Box<str>>,
    pub version: Option<KubernetesVersion>,
    pub is_azure: bool,
    has_vm: bool,
    has_node: bool,
}

impl Links {
    pub fn of(machine: &Machine) -> Self {
        let is_single = machine.kind.is_single();
        Self {
            kind: machine.kind,
            namespace: machine.id.namespace.as_str().into(),
            name: machine.id.name.as_str().into(),
            secret: machine.expected_secret().map(Into::into),
            infra: machine.infra().filter(|infra| infra.is_azure()).map(|infra| infra.name.as_str().into()),
            config: machine.provider().zip(machine.config()).map(|(provider, it)| (provider, it.name.as_str().into())),
            cluster: machine.cluster.as_deref().map(Into::into),
            version: machine.version(),
            is_azure: machine.is_azure,
            has_vm: is_single && machine.progress.has_vm,
            has_node: is_single && machine.progress.nodes > 0,
        }
    }

    /// For a machine that has not been read. Cluster API gives its objects one name, unless a person made them.
    pub fn guessed(
        kind: MachineKind,
        namespace: &str,
        name: &str,
        config: (&'static Provider, &str),
        cluster: Option<&str>,
    ) -> Self {
        Self {
            kind,
            namespace: namespace.into(),
            name: name.into(),
            secret: None,
            infra: Some(name.into()),
            config: Some((config.0, config.1.into())),
            cluster: cluster.map(Into::into),
            version: None,
            is_azure: true,
            has_vm: false,
            has_node: false,
        }
    }

    /// OpenShift's machines share one Secret, whose later changes mean nothing to those that have joined.
    pub fn is_settled(&self) -> bool {
        self.has_node && self.kind == MachineKind::OpenShiftMachine
    }

    /// Up to `limit` of them, those that are still going to make a VM first.
    pub fn most_needy<'a>(all: impl Iterator<Item = &'a Self>, limit: usize) -> Vec<&'a Self> {
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|it| (!it.is_azure, it.has_vm, it.kind.is_single(), &it.name));
        all.truncate(limit);
        all
    }
}
