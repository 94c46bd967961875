//! Which objects are told of a refusal. A controller's refused write shows nowhere else in kubectl.

use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::cluster::events::Warning;
use bootcheck::cluster::{Object, objects};
use bootcheck::finding::{Finding, Waiver};
use bootcheck::model::kind::{self, Kind};
use bootcheck::model::{Identity, Machine, Platform};
use bootcheck::text::escaped;

use crate::decision::Decision;

const INVALID: &str = "BootstrapDataInvalid";

/// What is said of one machine's errors.
#[derive(Clone)]
pub struct Notice {
    reason: &'static str,
    codes: String,
    message: String,
}

/// A notice for a MachineDeployment, which only its MachineSet can lead to.
pub struct ForDeployment {
    notice: Notice,
    machine: Identity,
    set: Option<String>,
    deployment: Option<String>,
}

impl Notice {
    pub fn new(decision: Decision, findings: &[Finding]) -> Self {
        Self {
            reason: if decision == Decision::Refused {
                "BootstrapDataRejected"
            } else {
                INVALID
            },
            codes: findings
                .iter()
                .filter(|it| it.is_error())
                .map(|it| it.code())
                .collect(),
            message: decision.explain(findings).join(" "),
        }
    }

    fn warning(&self, about: Identity, sameness: &str, opening: &str) -> Warning {
        let Self {
            reason,
            codes,
            message,
        } = self;
        Warning::new(
            about,
            reason,
            &format!("{sameness} {reason} {codes}"),
            &format!("{opening}{message}"),
        )
    }

    /// A refused machine may never exist and a held one may be deleted,
    /// so its controller is told too.
    pub fn warnings_for(&self, machine: &Machine, exists: bool) -> Vec<Warning> {
        let id = &machine.id;
        // A machine that is never created comes back under a new UID,
        // and from a set under a new name.
        let unborn = || Identity {
            uid: String::new(),
            ..id.clone()
        };
        let own = match (exists, &machine.controller) {
            (true, _) => self.warning(id.clone(), &id.uid, ""),
            (false, Some(owner)) => self.warning(unborn(), &format!("of {}", owner.uid), ""),
            (false, None) => self.warning(unborn(), &id.name, ""),
        };
        let of_controller = machine.controller.as_ref().map(|owner| {
            let holds_template = owner.is(kind::KUBEADM_CONTROL_PLANE);
            let template = format!("spec.kubeadmConfigSpec of {} {}", owner.kind, owner.name);
            let opening = if holds_template {
                made_from(id, &template)
            } else {
                String::new()
            };
            self.warning(owner.identity_in(&id.namespace), &owner.uid, &opening)
        });
        [own].into_iter().chain(of_controller).collect()
    }

    pub fn for_deployment(&self, machine: &Machine) -> Option<ForDeployment> {
        let Platform::ClusterApi { deployment, .. } = &machine.platform else {
            return None;
        };
        let set = machine
            .controller
            .as_ref()
            .filter(|owner| owner.is(kind::MACHINE_SET))
            .map(|set| set.name.clone());
        (set.is_some() || deployment.is_some()).then(|| ForDeployment {
            notice: self.clone(),
            machine: machine.id.clone(),
            set,
            deployment: deployment.clone(),
        })
    }
}

fn made_from(machine: &Identity, template: &str) -> String {
    escaped(&format!(
        "{} {} is made from {template}. ",
        machine.kind, machine.name
    ))
}

impl ForDeployment {
    /// Equal for the machines of one set that fail alike.
    pub fn sameness(&self) -> impl std::hash::Hash {
        (
            &self.machine.namespace,
            &self.set,
            &self.deployment,
            self.notice.reason,
            &self.notice.codes,
        )
    }

    pub async fn write(&self, api: &Api) -> Result<(), ApiError> {
        let namespace = &self.machine.namespace;
        let read = async |kind: Kind, name: &Option<String>| -> Result<Option<Object>, ApiError> {
            let Some(name) = name else { return Ok(None) };
            api.get(kind, namespace, name).await
        };
        // The set names the template that was used, also when the deployment has moved on.
        let set = read(kind::MACHINE_SET, &self.set).await?;
        let owner = set
            .as_ref()
            .and_then(Object::controller)
            .filter(|owner| owner.is(kind::MACHINE_DEPLOYMENT));
        let (about, rollout) = match owner {
            Some(owner) => (owner.identity_in(namespace), set),
            None => match read(kind::MACHINE_DEPLOYMENT, &self.deployment).await? {
                Some(deployment) => (deployment.identity(), Some(deployment)),
                None => return Ok(()),
            },
        };
        let template = rollout
            .as_ref()
            .and_then(objects::rollout)
            .and_then(|rollout| rollout.template);
        let opening =
            template.map(|it| made_from(&self.machine, &format!("{} {}", it.kind, it.name)));
        self.notice
            .warning(about.clone(), &about.uid, &opening.unwrap_or_default())
            .write(api)
            .await
    }
}

/// For a rollout whose template does not fit its new version. `None` if nothing would be refused.
pub fn for_upgrade(rollout: Identity, findings: &[Finding]) -> Option<Warning> {
    let errors: Vec<_> = findings
        .iter()
        .filter(|finding| finding.waiver == Some(Waiver::Template))
        .collect();
    let codes = errors.iter().map(|finding| finding.code()).collect();
    let message = errors
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" ");
    let sameness = format!("upgrade of {}", rollout.uid);
    (!errors.is_empty()).then(|| {
        Notice {
            reason: INVALID,
            codes,
            message,
        }
        .warning(rollout, &sameness, "")
    })
}
