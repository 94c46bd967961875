//! `bootcheck audit`: every machine of a namespace or a cluster, hop by hop. It changes nothing.

mod azure;
pub mod gather;
mod publish;
mod siblings;
pub mod stuck;
mod tokens;

use std::collections::HashMap;
use std::time::Duration;

use indicatif::ProgressBar;
use jiff::{SignedDuration, Timestamp};
pub use publish::publish;
pub use siblings::Siblings;

use crate::azure::resource_manager::ResourceManager;
use crate::cluster::api::Api;
use crate::cluster::{Machine, Origin, Secret};
use crate::examine::Case;
use crate::report::Outcome;
use stuck::Clock;

pub struct Audit<'a> {
    pub api: &'a Api,
    /// `None` for all.
    pub namespace: Option<&'a str>,
    pub cluster: Option<&'a str>,
    pub stuck_after: SignedDuration,
    pub azure: Option<(ResourceManager, Option<String>)>,
    /// With `--tokens`, how long to wait for each workload cluster.
    pub tokens: Option<Duration>,
    pub progress: ProgressBar,
}

impl Audit<'_> {
    pub async fn run(&self) -> anyhow::Result<Vec<Outcome>> {
        let survey = gather::survey(self.api, self.namespace, self.cluster, &self.progress).await?;
        let fleet = &survey.fleet;
        let machines: Vec<&Machine> = fleet.machines.iter().map(|(_, machine)| machine).collect();
        let in_azure = match &self.azure {
            Some((arm, subscription)) => {
                self.progress.set_message("reading Azure");
                azure::look_up(arm, fleet, subscription.as_deref()).await
            }
            None => HashMap::new(),
        };

        let clock = Clock { now: Timestamp::now(), stuck_after: self.stuck_after };
        let (mut outcomes, mut token_checks) = (vec![None; machines.len()], Vec::new());
        // Each Secret is judged as it arrives and then dropped, so that memory does not grow with payloads.
        gather::secrets(
            self.api,
            self.namespace,
            &machines,
            &self.progress,
            |index, secret: Result<Option<&Secret>, _>| {
                let machine = machines[index];
                let case =
                    Case { secret: secret.as_ref().ok().copied().flatten(), ..fleet.case(Origin::default(), machine) };
                let mut outcome = Outcome::of_case(machine.id.clone(), &case);
                if let Err(error) = secret {
                    outcome.findings = vec![gather::not_checked(&case.holder(), error)];
                }
                outcome.findings.extend(survey.gaps_for(machine));
                let vm_in_azure = in_azure.get(&index).and_then(|lookup| azure::apply(lookup, &case, &mut outcome));
                stuck::assess(&case, fleet, clock, vm_in_azure, &mut outcome);
                if self.tokens.is_some() {
                    token_checks.extend(tokens::checks_for(index, &case, &mut outcome));
                }
                case.ignore().apply(&mut outcome.findings);
                outcomes[index] = Some(outcome);
            },
        )
        .await;
        let mut outcomes: Vec<Outcome> = outcomes.into_iter().flatten().collect();

        if let Some(timeout) = self.tokens {
            self.progress.set_message("looking up join tokens");
            for (index, finding) in tokens::run(self.api, &machines, token_checks, timeout).await {
                outcomes[index].findings.push(finding);
            }
        }
        let stored_bytes = |index: usize| outcomes[index].hops.stored.as_ref().and_then(|stored| stored.bytes);
        let siblings = Siblings::of(fleet, stored_bytes);
        for (machine, outcome) in machines.iter().zip(&mut outcomes) {
            siblings.compare(&fleet.case(Origin::default(), machine), outcome);
        }
        outcomes.extend(survey.unlisted.iter().cloned());
        Ok(outcomes)
    }
}
