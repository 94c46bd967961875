//! Which machines of a namespace refer to a Secret or an infrastructure object. The API server cannot say.

use std::hash::{DefaultHasher, Hash, Hasher};

use bootcheck::cluster::api::{Api, ApiError, Query};
use bootcheck::cluster::{Machine, MachineKind};

pub struct Referrer {
    pub kind: MachineKind,
    pub name: Box<str>,
    /// It has a Node, and so will not read its Secret again.
    pub has_joined: bool,
    /// Digests keep the index small. A match is confirmed on the machine itself.
    secret: u64,
    infra: u64,
}

/// Ordered so that those which are still going to make a VM come first.
pub struct Index(Vec<Referrer>);

fn digest(name: Option<&str>) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

impl Index {
    pub async fn read(api: &Api, namespace: &str) -> Result<Self, ApiError> {
        let mut referrers = Vec::new();
        for kind in MachineKind::ALL.into_iter().filter(|kind| kind.secret_key().is_some()) {
            let query = Query { namespace: Some(namespace), ..Query::default() };
            let note = |machine: Machine| {
                let referrer = Referrer {
                    kind,
                    name: machine.id.name.as_str().into(),
                    has_joined: kind.is_single() && machine.progress.nodes > 0,
                    secret: digest(machine.expected_secret().as_deref()),
                    infra: digest(machine.infra.as_ref().map(|infra| infra.name.as_str())),
                };
                ((!machine.is_azure, kind.is_single() && machine.progress.has_vm, kind.is_single()), referrer)
            };
            api.list(kind.kind(), query, |object| referrers.extend(Machine::parse(&object).map(note))).await?;
        }
        referrers.sort_by_key(|(rank, _)| *rank);
        Ok(Self(referrers.into_iter().map(|(_, referrer)| referrer).collect()))
    }

    pub fn memory(&self) -> usize {
        self.0.iter().map(|referrer| size_of::<Referrer>() + referrer.name.len()).sum()
    }

    pub fn of_secret(&self, name: &str) -> impl Iterator<Item = &Referrer> {
        let wanted = digest(Some(name));
        self.0.iter().filter(move |referrer| referrer.secret == wanted)
    }

    pub fn of_infra(&self, name: &str) -> impl Iterator<Item = &Referrer> {
        let wanted = digest(Some(name));
        self.0.iter().filter(move |referrer| referrer.infra == wanted)
    }
}
