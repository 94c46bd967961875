//! What a request asks to have judged.

use std::fmt;
use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::scope::Scope;
use bootcheck::cluster::{Object, objects};
use bootcheck::judge::Request;
use bootcheck::rules::limits::not_checked::gave_up;

use super::class::ClassWrite;
use super::machine::MachineWrite;
use super::outcome::Outcome;
use super::secret::SecretWrite;
use super::template::TemplateWrite;
use super::wire;
use crate::lookup::{Interruption, Lookups};
use crate::publish::Caller;

pub enum Review {
    Secret(Box<SecretWrite>),
    Machine(MachineWrite),
    Template(Box<TemplateWrite>),
    Class(ClassWrite),
    /// A write that is none of our business.
    Other,
    Unreadable,
}

impl Review {
    /// Repeats the chart's filter, so that the answer is right even where the filter is absent.
    pub fn of(request: wire::Request, scope: &Scope, caller: Caller) -> Self {
        let is_write = ["CREATE", "UPDATE"].contains(&request.operation.as_str())
            && request.sub_resource.unwrap_or_default().is_empty();
        match request.object {
            Some(object) if object.kind.is_empty() => Self::Unreadable,
            Some(object) if is_write && !object.is_deleting() && scope.has(object.namespace()) => {
                let trusts_old = caller == Caller::ApiServer || request.dry_run == Some(true);
                Self::of_write(&object, request.old_object.as_ref(), trusts_old)
            }
            _ => Self::Other,
        }
    }

    fn of_write(object: &Object, old: Option<&Object>, trusts_old: bool) -> Self {
        let request = match old {
            Some(_) => Request::Update,
            None if object.is_restored() => Request::Restore,
            None => Request::Create,
        };
        if let Some(secret) = objects::secret(object) {
            let old = old.and_then(objects::secret);
            if old.as_ref().is_some_and(|old| old.has_same_data(&secret)) {
                return Self::Other;
            }
            return Self::Secret(Box::new(SecretWrite {
                secret,
                old,
                request,
                trusts_old,
            }));
        }
        if let Some(machine) = objects::machine(object).filter(|machine| machine.is_azure) {
            let old = old.and_then(objects::machine);
            let is_unchanged = old.as_ref().is_some_and(|old| {
                old.secret_name() == machine.secret_name()
                    && old.custom_data() == machine.custom_data()
            });
            // A Cluster API machine gets its Secret's name later; the others never do.
            if !is_unchanged && (!machine.is_cluster_api() || machine.secret_name().is_some()) {
                return Self::Machine(MachineWrite {
                    machine: Arc::new(machine),
                    old: old.map(Box::new),
                    request,
                });
            }
        }
        let class = || ClassWrite::of(object).map_or(Self::Other, Self::Class);
        TemplateWrite::of(object, old, request)
            .map(Box::new)
            .map_or_else(class, Self::Template)
    }

    pub fn source(&self) -> &'static str {
        match self {
            Self::Secret(_) => "secret",
            Self::Machine(_) => "machine",
            Self::Template(_) | Self::Class(_) => "template",
            Self::Other | Self::Unreadable => "other",
        }
    }

    pub async fn judge(&self, lookups: &Lookups) -> Result<Outcome, ApiError> {
        let findings = match self {
            Self::Secret(write) => return write.judge(lookups).await,
            Self::Machine(write) => return Box::pin(write.judge(lookups)).await,
            Self::Class(write) => return Ok(Box::pin(write.judge(lookups.warn_only.clone())).await),
            Self::Template(write) => return Ok(Box::pin(write.judge(lookups)).await),
            Self::Other => Vec::new(),
            Self::Unreadable => vec![gave_up(
                "the object is too complex or is not of the expected form",
            )],
        };
        Ok(Outcome::of(findings))
    }

    /// For when the reads fail. What passes so is checked afterwards.
    pub async fn judge_by_last_seen(
        &self,
        lookups: &Lookups,
        interruption: &Interruption,
    ) -> Outcome {
        let mut outcome = match self {
            Self::Secret(write) => write.judge_by_last_seen(lookups, interruption).await,
            Self::Machine(write) => write.judge_by_last_seen(lookups, interruption).await,
            _ => Outcome::default(),
        };
        let why = interruption.finding(&outcome.findings, !outcome.was_too_busy);
        outcome.findings.insert(0, why);
        outcome
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(write) => write.secret.id.fmt(f),
            Self::Machine(write) => write.machine.id.fmt(f),
            Self::Template(write) => write.id.fmt(f),
            Self::Class(write) => write.object.identity().fmt(f),
            Self::Other | Self::Unreadable => f.write_str("another object"),
        }
    }
}
