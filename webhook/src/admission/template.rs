//! A template or a rollout that is written.
//!
//! A set of changes that is sound as a whole must pass in any order.
//! So a write is refused only for a new error that no edit of another object could mend:
//! one in a control plane's own config, or one that a template in use has in every version.
//! All else is a warning.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::cluster::{Object, objects, rollouts};
use bootcheck::finding::{Fault, Finding, Waiver, has_error};
use bootcheck::judge::{Request, Waivers, judge_rollout, predict};
use bootcheck::model::rollout::RolloutFacts;
use bootcheck::model::{Identity, Near, Rollout, Rollouts, Template, Use, kind};
use bootcheck::payload::Guest;
use bootcheck::rules::limits::not_checked::not_read;

use super::outcome::{Outcome, Upgrade};
use crate::costly;
use crate::lookup::Lookups;

/// The objects around a rollout give only warnings, so the answer does not wait long for them.
const WAIT_FOR_SURROUNDINGS: Duration = Duration::from_secs(2);
/// Of the rollouts that share a template.
const MAX_USERS: usize = 4;

/// One version of the object. A control plane is both a template and a rollout.
struct Written {
    template: Option<Arc<Template>>,
    rollout: Option<Rollout>,
}

pub struct TemplateWrite {
    pub id: Identity,
    new: Written,
    old: Option<Written>,
    request: Request,
}

/// What was read for one review.
#[derive(Default)]
struct Around {
    template: Option<Arc<Template>>,
    /// Each rollout that uses the template, with its objects.
    users: Vec<(Rollout, Rollouts)>,
}

impl Written {
    fn of(object: &Object) -> Self {
        let rollout = objects::rollout(object).filter(|rollout| rollout.template.is_some());
        Self {
            template: objects::template(object).map(Arc::new),
            rollout,
        }
    }
}

impl TemplateWrite {
    /// `None` if the write changes nothing that we judge.
    pub fn of(object: &Object, old: Option<&Object>, request: Request) -> Option<Self> {
        let write = Self {
            id: object.identity(),
            new: Written::of(object),
            old: old.map(Written::of),
            request,
        };
        let matters = match &write.new.rollout {
            Some(rollout) if !rollout.may_be_on_azure() => false,
            Some(rollout) if write.new.template.is_none() => {
                write.old_rollout().is_none_or(|old| differs(old, rollout))
            }
            _ => write.new.template.is_some(),
        };
        matters.then_some(write)
    }

    pub fn rollout(&self) -> Option<&Rollout> {
        self.new.rollout.as_ref()
    }

    fn old_rollout(&self) -> Option<&Rollout> {
        self.old.as_ref()?.rollout.as_ref()
    }

    pub async fn judge(&self, lookups: &Lookups) -> Outcome {
        let read =
            tokio::time::timeout(WAIT_FOR_SURROUNDINGS, self.read_around(&lookups.live_api)).await;
        let (around, unread) = match read.unwrap_or(Err(ApiError::TimedOut)) {
            Ok(around) => (around, None),
            Err(error) => (
                Around {
                    template: self.new.template.clone(),
                    ..Around::default()
                },
                Some(error),
            ),
        };
        let mut findings = match self.judge_payloads(&around, lookups).await {
            Ok(findings) => findings,
            Err(not_judged) => vec![*not_judged],
        };
        let warnings = Waivers {
            for_all: Some(Waiver::Template),
            ..self.waivers(&around, lookups)
        };
        for finding in around
            .all_facts()
            .flat_map(|facts| warnings.apply(judge_rollout(&facts)))
        {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        findings.extend(unread.map(|error| not_read("The objects around it", error)));

        let mut outcome = Outcome::of(findings);
        let version = self.rollout().and_then(|rollout| rollout.version);
        let is_upgrade = self.old_rollout().is_some_and(|old| old.version != version);
        let is_doomed =
            |finding: &Finding| finding.is_error() || finding.waiver == Some(Waiver::Template);
        if is_upgrade && outcome.findings.iter().any(is_doomed) {
            outcome.upgrade = Some(Upgrade {
                rollout: self.id.clone(),
                version,
            });
        }
        outcome
    }

    async fn read_around(&self, api: &Api) -> Result<Around, ApiError> {
        let mut template = self.new.template.clone();
        let users = match (self.rollout(), &template) {
            (Some(rollout), Some(_)) => vec![rollout.clone()],
            (Some(rollout), None) => {
                let kinds = [kind::KUBEADM_TEMPLATE, kind::KUBEADM_CONFIG];
                let object =
                    rollouts::get(api, &self.id.namespace, rollout.template.as_ref(), &kinds)
                        .await?;
                template = object.as_ref().and_then(objects::template).map(Arc::new);
                vec![rollout.clone()]
            }
            (None, Some(template)) => rollouts::users_of(api, template).await?,
            (None, None) => Vec::new(),
        };
        let mut around = Around {
            template,
            users: Vec::new(),
        };
        for rollout in users
            .into_iter()
            .filter(Rollout::is_on_azure)
            .take(MAX_USERS)
        {
            let objects = rollouts::around(api, &rollout, around.template.as_deref()).await?;
            around.users.push((rollout, objects));
        }
        Ok(around)
    }

    fn waivers(&self, around: &Around, lookups: &Lookups) -> Waivers {
        let of_template = around.template.iter().map(|template| &template.ignored);
        let of_rollouts = self
            .rollout()
            .into_iter()
            .chain(around.users.iter().map(|(rollout, _)| rollout));
        let mut waivers = Waivers::default().lowering(&lookups.warn_only);
        for ignored in of_template.chain(of_rollouts.map(|rollout| &rollout.ignored)) {
            waivers.ignored = waivers.ignored.union(ignored);
        }
        let is_paused = around
            .all_facts()
            .any(|facts| facts.cluster.is_some_and(|cluster| cluster.is_paused));
        waivers.for_all = match self.request {
            Request::Restore => Some(Waiver::Restoring),
            Request::Create if is_paused => Some(Waiver::Moving),
            _ => None,
        };
        waivers
    }

    /// The error says that there was no time for it.
    async fn judge_payloads(
        &self,
        around: &Around,
        lookups: &Lookups,
    ) -> Result<Vec<Finding>, Box<Finding>> {
        let Some(template) = &around.template else {
            return Ok(Vec::new());
        };
        let mut uses = Use::different(around.all_facts().map(|facts| use_in(&facts)));
        if uses.is_empty() {
            uses.push(Use {
                guest: None,
                version: self.rollout().and_then(|rollout| rollout.version),
            });
        }
        let mut findings = findings_in(template, uses.clone()).await?;
        if self.new.template.is_none() {
            findings = findings
                .into_iter()
                .map(|finding| finding.within(&template.id))
                .collect();
        }

        let mut waivers = self.waivers(around, lookups);
        let mut final_faults = Vec::new();
        if has_error(&findings)
            && let Some(fixed) = self.use_that_nothing_else_changes(around, &uses)
        {
            final_faults = errors_in(template, fixed).await?;
            if let Some(old) = self.old.as_ref().and_then(|old| old.template.as_ref()) {
                let version = self.old_rollout().and_then(|rollout| rollout.version);
                waivers.old_faults = errors_in(old, Use { version, ..fixed }).await?;
            }
        }
        let mut findings = waivers.apply(findings);
        for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
            if !final_faults.contains(&finding.fault) {
                finding.waiver = Some(Waiver::Template);
            }
        }
        Ok(findings)
    }

    /// What must hold of the machines, whatever else is edited.
    /// `None` if this write can never be refused.
    fn use_that_nothing_else_changes(&self, around: &Around, uses: &[Use]) -> Option<Use> {
        // A rollout's errors lie in its template, which can be edited.
        let template = self.new.template.as_ref()?;
        if let Some(control_plane) = self.rollout() {
            return control_plane.is_on_azure().then_some(Use {
                guest: None,
                version: control_plane.version,
            });
        }
        around.users.first()?;
        // A rollout's guest changes only together with a template that is plainly for the other
        // one.
        let guest = if template.spec.is_for_windows() {
            Guest::Windows
        } else {
            Guest::Linux
        };
        let is_agreed = uses.iter().all(|used| used.guest == Some(guest));
        Some(Use {
            guest: is_agreed.then_some(guest),
            version: None,
        })
    }
}

impl Around {
    fn all_facts(&self) -> impl Iterator<Item = RolloutFacts<'_>> {
        let template = self.template.as_deref();
        self.users
            .iter()
            .map(move |(rollout, objects)| objects.facts(rollout, template, Near::default()))
    }
}

fn differs(old: &Rollout, new: &Rollout) -> bool {
    old.version != new.version
        || old.template != new.template
        || old.infra != new.infra
        || old.zones != new.zones
}

fn use_in(facts: &RolloutFacts) -> Use {
    Use {
        guest: facts.vm.and_then(|vm| vm.guest),
        version: facts.rollout.version,
    }
}

/// A template takes a pass for each faulty field,
/// so it is judged away from the threads that serve machines.
async fn findings_in(
    template: &Arc<Template>,
    uses: Vec<Use>,
) -> Result<Vec<Finding>, Box<Finding>> {
    let template = Arc::clone(template);
    let predictions = costly::judge_template(move || predict(&template, &uses)).await?;
    Ok(predictions
        .into_iter()
        .map(|prediction| prediction.finding)
        .collect())
}

async fn errors_in(template: &Arc<Template>, used: Use) -> Result<Vec<Fault>, Box<Finding>> {
    let errors = findings_in(template, vec![used])
        .await?
        .into_iter()
        .filter(Finding::is_error);
    Ok(errors.map(|finding| finding.fault).collect())
}
