//! The description of a machine that every entry point builds, and its examination. No I/O.

mod policy;
mod remedy;

use std::sync::Arc;

pub use policy::{Exemption, Ignore, Mode, excuse_old_errors};

use crate::azure::names::ResourceId;
use crate::cluster::{AzureCluster, Config, Data, Infra, Machine, Secret, SecretKey};
use crate::custody::Record;
use crate::finding::{Code, Finding};
use crate::payload::{self, Completeness, Expectation, Guest, Judgement, Payload};

/// Whatever is known of one machine. With no machine, it is a Secret on its own.
#[derive(Clone, Copy, Default)]
pub struct Case<'a> {
    pub machine: Option<&'a Machine>,
    pub infra: Option<&'a Infra>,
    pub config: Option<&'a Config>,
    pub secret: Option<&'a Secret>,
    pub record: Option<&'a Record>,
    /// Used when the objects do not name the guest.
    pub assumed_guest: Option<Guest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vantage {
    /// The bytes are being written now, so they cannot be older than their config.
    Write,
    /// The bytes are stored, and an error holds a VM back.
    Release,
    /// The bytes are stored, and an error is only reported.
    Report,
}

#[derive(Clone, Debug, Default)]
pub struct Examination {
    pub findings: Vec<Finding>,
    pub completeness: Completeness,
    /// Whether the bytes hold all that their config declares.
    pub is_whole: bool,
}

/// Where judgements come from. The servers put a cache here.
pub trait Judge {
    fn judge(&self, payload: &Payload, guest: Option<Guest>, expectation: Expectation) -> Arc<Judgement>;
}

pub struct Afresh;

impl Judge for Afresh {
    fn judge(&self, payload: &Payload, guest: Option<Guest>, expectation: Expectation) -> Arc<Judgement> {
        Arc::new(payload::judge(payload.expose(), guest, expectation))
    }
}

impl<'a> Case<'a> {
    pub fn guest(&self) -> Option<Guest> {
        let named = self.infra.and_then(|infra| infra.guest).or(self.machine.and_then(|machine| machine.guest));
        named.or(match (self.assumed_guest, self.key()) {
            (Some(Guest::Windows), SecretKey::UserData) => Some(Guest::PowerShell),
            (guest, _) => guest,
        })
    }

    fn key(&self) -> SecretKey {
        let read_by_machine = self.machine.and_then(|machine| machine.kind.secret_key());
        read_by_machine.or(self.secret.map(Secret::likely_key)).unwrap_or(SecretKey::Value)
    }

    /// `None` when there is no Secret.
    pub fn data(&self) -> Option<&'a Data> {
        self.machine.and_then(|machine| machine.inline.as_ref()).or(self.secret.map(|secret| secret.data(self.key())))
    }

    pub fn payload(&self) -> Option<&'a Payload> {
        self.data()?.payload()
    }

    /// What holds the payload, as the subject of a sentence.
    pub fn holder(&self) -> String {
        match (self.secret, self.machine) {
            (Some(secret), _) => secret.id.to_string(),
            (None, Some(machine)) if machine.inline.is_some() => format!("The customData of {}", machine.id),
            (None, Some(machine)) => {
                format!("Secret {}/{}", machine.id.namespace, machine.expected_secret().unwrap_or_default())
            }
            (None, None) => "The payload".to_owned(),
        }
    }

    pub fn has_vm(&self) -> bool {
        self.machine.is_some_and(|machine| machine.progress.has_vm || machine.progress.nodes > 0)
            || self.infra.is_some_and(|infra| infra.progress.has_vm)
    }

    /// A single machine whose VM exists never reads its payload again.
    pub fn has_used_its_payload(&self) -> bool {
        self.machine.is_some_and(|machine| machine.kind.is_single()) && self.has_vm()
    }

    fn azure_name(&self) -> Option<&'a str> {
        self.infra.map(|infra| infra.azure_name.as_str()).or(self.machine.map(|machine| machine.id.name.as_str()))
    }

    /// Whether `vm` is this machine's VM, or an instance of its scale set.
    pub fn is_named_in_azure(&self, vm: &str) -> bool {
        let is_pool = self.machine.is_some_and(|machine| !machine.kind.is_single());
        let name = vm.rsplit_once('_').filter(|_| is_pool).map_or(vm, |(scale_set, _)| scale_set);
        self.azure_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    /// Where its VM or scale set is, or is going to be.
    pub fn azure_id(&self, cluster: Option<&AzureCluster>, fallback_subscription: Option<&str>) -> Option<ResourceId> {
        let machine = self.machine?;
        let provider_ids = [self.infra.map(|infra| &infra.progress), Some(&machine.progress)];
        provider_ids
            .into_iter()
            .flatten()
            .find_map(|progress| ResourceId::parse(progress.provider_id.as_ref()?))
            .or_else(|| {
                let subscription =
                    cluster.and_then(|cluster| cluster.subscription.as_deref()).or(fallback_subscription)?;
                let group =
                    cluster.and_then(|cluster| cluster.resource_group.as_ref()).or(machine.resource_group.as_ref())?;
                Some(ResourceId {
                    subscription: subscription.to_lowercase(),
                    group: group.to_lowercase(),
                    is_scale_set: !machine.kind.is_single(),
                    name: self.azure_name()?.to_lowercase(),
                })
            })
    }

    pub fn ignore(&self) -> Ignore {
        let annotated =
            [self.machine.map(|it| it.ignore), self.config.map(|it| it.ignore), self.secret.map(|it| it.ignore)];
        annotated.into_iter().flatten().fold(Ignore::default(), Ignore::and)
    }

    /// A config speaks only for the Secret that it wrote: a machine may name a hand-made one instead.
    fn expectation(&self, payload: &Payload) -> Expectation<'a> {
        let Some(secret) = self.secret else { return Expectation::default() };
        let (provider, config) = match (&secret.rendered_by, self.machine) {
            (Some((provider, owner)), _) => (*provider, &owner.name),
            (None, Some(machine)) => match (machine.provider(), &machine.config) {
                (Some(provider), Some(config))
                    if provider.stores_payload_in(&config.name, &secret.id.name)
                        && provider.could_have_written(payload.expose()) =>
                {
                    (provider, &config.name)
                }
                _ => return Expectation::default(),
            },
            (None, None) => return Expectation::default(),
        };
        let config = self.config.filter(|known| known.provider == provider && known.name == *config);
        Expectation { provider: Some(provider), declared: config.and_then(|config| config.declared.as_ref()) }
    }

    /// Judges the stored payload. Annotations, exemptions and the mode are applied afterwards.
    pub fn examine(&self, vantage: Vantage, judge: &dyn Judge) -> Examination {
        let key = self.key().as_str();
        let finding = match self.data() {
            Some(Data::Bytes(payload)) => return self.examine_bytes(payload, &|| self.holder(), vantage, judge),
            Some(Data::NotBase64) => Finding::error(Code::EncodingInvalid, "is not valid base64")
                .with_remedy("Encode the whole payload as base64, once."),
            Some(Data::Missing) => {
                Finding::error(Code::KeyMissing, format!("has no key `{key}`, the only one that is read"))
                    .with_remedy(format!("Store the payload under `{key}`."))
            }
            None => match self.machine.filter(|machine| machine.expected_secret().is_none()) {
                Some(machine) => {
                    let finding =
                        Finding::warning(Code::SecretMissing, format!("{} names no bootstrap Secret.", machine.id));
                    let finding = finding.with_remedy("Name one, or wait for its bootstrap provider to.");
                    return Examination { findings: vec![finding], ..Examination::default() };
                }
                None => Finding::warning(Code::SecretMissing, "was not found"),
            },
        };
        Examination { findings: vec![finding.about(&self.holder())], ..Examination::default() }
    }

    /// Judges `payload` as this machine's, whether or not it is what the Secret holds now.
    pub fn examine_bytes(
        &self,
        payload: &Payload,
        subject: &dyn Fn() -> String,
        vantage: Vantage,
        judge: &dyn Judge,
    ) -> Examination {
        let expectation = self.expectation(payload);
        let judgement = judge.judge(payload, self.guest(), expectation);
        let mut is_whole = judgement.completeness == Completeness::Proved;
        let mut findings = Vec::new();
        for finding in &judgement.findings {
            let mut finding = finding.clone().about(&subject());
            if finding.is_error() && expectation.provider.is_some() {
                remedy::fit_to_rendered(&mut finding, self, vantage);
            }
            if self.may_lack_agent() && matches!(finding.code, Code::HeaderUnrecognized | Code::EncodingInvalid) {
                finding.excuse("That matters only if its image has cloudbase-init.");
            }
            if finding.code == Code::Truncated && judgement.may_predate_config && vantage != Vantage::Write {
                if let Some(proof) = self.proof_of_wholeness(payload) {
                    is_whole = true;
                    finding = Finding::warning(
                        Code::ConfigChanged,
                        format!("{} lacks something that its config now declares, but {proof}.", subject()),
                    );
                } else if vantage == Vantage::Release {
                    finding.excuse("Its config may have changed since, so it is not held back.");
                }
            }
            findings.push(finding);
        }
        Examination { findings, completeness: judgement.completeness, is_whole }
    }

    /// A Service Operator VM need not be a node, and a stock Windows image leaves its data to the owner's tools.
    fn may_lack_agent(&self) -> bool {
        self.machine.is_some_and(|machine| machine.inline.is_some()) && self.guest() == Some(Guest::Windows)
    }

    fn proof_of_wholeness(&self, payload: &Payload) -> Option<&'static str> {
        let admitted = self.record.and_then(|record| record.status.admitted.as_ref());
        match admitted.map(|admitted| (admitted.fingerprint == *payload.fingerprint(), admitted.whole)) {
            Some((true, true)) => Some("it was whole when it was admitted"),
            // The node joined with other bytes.
            Some((false, _)) => None,
            // A pool's nodes may have joined before its last rotation.
            _ => self
                .machine
                .filter(|it| it.kind.is_single() && it.progress.nodes > 0)
                .map(|_| "a node has joined with it"),
        }
    }
}
