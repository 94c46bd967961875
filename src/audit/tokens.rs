//! `audit --tokens`: are the join tokens still valid in the workload clusters?

use std::collections::HashMap;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use super::gather::{CONCURRENCY, not_checked};
use crate::cluster::api::{Api, ApiError};
use crate::cluster::{Machine, Object, kind, workload};
use crate::examine::{Case, Ignore};
use crate::finding::{Code, Finding};
use crate::payload::kubeadm::join_token_id;
use crate::report::Outcome;
use crate::text::decode_base64;

pub struct Check {
    machine: usize,
    token_id: String,
    /// The token is the one that a scale set was last sent, not the one in the Secret.
    is_sent: bool,
    ignore: Ignore,
}

pub fn checks_for(index: usize, case: &Case, outcome: &mut Outcome) -> Vec<Check> {
    let Some(machine) = case.machine.filter(|machine| !machine.is_deleting) else { return Vec::new() };
    let is_pool = !machine.kind.is_single();
    let stored = case
        .payload()
        .filter(|_| is_pool || machine.progress.nodes == 0)
        .and_then(|payload| join_token_id(payload.expose()));
    let sent = case.record.filter(|_| is_pool).and_then(|record| record.status.sent_token_id.clone());
    let hash = |hop: &Option<crate::report::Observation>| hop.as_ref().and_then(|seen| seen.sha256.clone());
    let sent_is_stored = hash(&outcome.hops.submitted) == hash(&outcome.hops.stored);
    if is_pool && stored.is_some() && sent.is_none() && !sent_is_stored {
        outcome.notes.push("The token that the scale set was last sent is not known; the gate records it.".to_owned());
    }
    let sent = sent.filter(|sent| Some(sent) != stored.as_ref() && !sent_is_stored);
    let check = |(token_id, is_sent): (Option<String>, bool)| {
        Some(Check { machine: index, token_id: token_id?, is_sent, ignore: case.ignore() })
    };
    [(stored, false), (sent, true)].into_iter().filter_map(check).collect()
}

/// Findings with the index of their machine.
pub async fn run(api: &Api, machines: &[&Machine], checks: Vec<Check>, timeout: Duration) -> Vec<(usize, Finding)> {
    let mut clusters: HashMap<_, Vec<Check>> = HashMap::new();
    for check in checks {
        let machine = machines[check.machine];
        clusters
            .entry((machine.id.namespace.as_str(), machine.cluster.as_deref().unwrap_or_default()))
            .or_default()
            .push(check);
    }
    let of_cluster = async |((namespace, cluster), checks): ((&str, &str), Vec<Check>)| {
        let mut workload =
            workload::connect(api, namespace, cluster, timeout).await.map_err(|error| format!("{error:#}"));
        let mut findings = Vec::new();
        for check in checks {
            let token = match &workload {
                Ok(api) => api
                    .get(kind::SECRET, "kube-system", &format!("bootstrap-token-{}", check.token_id))
                    .await
                    .map_err(|error: ApiError| error.to_string()),
                Err(cause) => Err(cause.clone()),
            };
            let mut finding = match token {
                Ok(token) => assess(&check, machines[check.machine], token.as_ref()),
                Err(cause) => {
                    let finding = not_checked(&format!("Join token {} in cluster {cluster}", check.token_id), &cause);
                    // The next lookup would fail alike, and perhaps as slowly.
                    workload = Err(cause);
                    Some(finding)
                }
            };
            check.ignore.apply(finding.as_mut_slice());
            findings.extend(finding.map(|finding| (check.machine, finding)));
        }
        stream::iter(findings)
    };
    stream::iter(clusters).map(of_cluster).buffer_unordered(CONCURRENCY).flatten().collect().await
}

fn assess(check: &Check, machine: &Machine, token: Option<&Object>) -> Option<Finding> {
    let state = match token {
        None => "is gone from the workload cluster".to_owned(),
        Some(token) => {
            let expiry = String::from_utf8(decode_base64(token.data["expiration"].as_str()?.as_bytes())?).ok()?;
            format!(
                "expired at {:.0}",
                expiry.trim().parse().ok().filter(|expiry: &Timestamp| *expiry < Timestamp::now())?
            )
        }
    };
    let id = &check.token_id;
    if !check.is_sent {
        let finding =
            Finding::error(Code::TokenExpired, format!("Join token {id} in the payload of {} {state}.", machine.id));
        return Some(match machine.kind.is_single() {
            true => finding,
            false => finding.with_remedy("The bootstrap controller should rotate a pool's token; read its log, and check that it can reach the workload cluster."),
        });
    }
    // CAPZ sends a fresh token when it scales out, so an old one matters only to instances that are missing.
    let lacks_nodes = machine.progress.replicas.is_some_and(|replicas| machine.progress.nodes < replicas);
    let report = if lacks_nodes { Finding::error } else { Finding::warning };
    let message = format!(
        "Join token {id}, which the scale set of {} was last sent, {state}, so instances that Azure adds or reimages cannot join.",
        machine.id
    );
    Some(report(Code::TokenExpired, message).with_remedy("Scale the pool up through Cluster API, which sends the present token, then replace the instances that did not join."))
}
