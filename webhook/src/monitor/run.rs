//! Waits for the lease, and runs the watches and the controllers while it is ours.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::lease::Candidate;
use tokio::task::JoinSet;

use super::args::MonitorArgs;
use super::leader::{Leader, Monitor, TIMEOUT};
use super::{azure, gates, queue, reconcile, rollouts, store};
use crate::lookup::Lookups;
use crate::metrics;
use crate::server::{self, Lifecycle};
use crate::watch::keep_watching;

const API_CONCURRENCY: usize = 32;
const LOOKS_AT_ONCE: u16 = 8;
const ROLLOUTS_AT_ONCE: u16 = 4;
const AZURE_READS_AT_ONCE: u16 = 4;
/// Resource Manager refills 25 reads and 10 writes a second,
/// and the request for a console counts as a write.
const AZURE_PACE: Duration = Duration::from_millis(200);

pub async fn run(args: MonitorArgs) -> anyhow::Result<()> {
    let lifecycle = Lifecycle::new()?;
    let api = args.process.api(API_CONCURRENCY, TIMEOUT).await?;
    let azure = args
        .azure
        .connect(TIMEOUT)?
        .map(|azure| azure.with_pace(AZURE_PACE));
    let identity = format!(
        "{}_{:x}",
        std::env::var("HOSTNAME").unwrap_or_default(),
        RandomState::new().hash_one(())
    );
    let namespace = args
        .lease_namespace
        .as_deref()
        .unwrap_or(api.default_namespace());
    let mut candidate = Candidate::new(&api, namespace, &args.lease, identity);
    metrics::set_leader(false);
    server::serve_health(
        "monitor",
        args.process.metrics_listen,
        None,
        lifecycle.shutdown(),
    )
    .await?;
    tracing::info!(
        reads_azure = azure.is_some(),
        version = env!("CARGO_PKG_VERSION"),
        "waiting for the lease"
    );

    let lookups = Lookups::new(api, args.warn_only.clone()).with_own_limit(API_CONCURRENCY);
    let monitor = Arc::new(Monitor {
        args,
        lookups,
        azure,
    });
    let outcome = tokio::select! {
        outcome = lead_when_elected(&mut candidate, &monitor) => outcome,
        () = lifecycle.run(Duration::ZERO, TIMEOUT, async {}) => Ok(()),
    };
    // If this fails, the lease runs out by itself.
    drop(tokio::time::timeout(Duration::from_secs(3), candidate.resign()).await);
    outcome
}

async fn lead_when_elected(
    candidate: &mut Candidate,
    monitor: &Arc<Monitor>,
) -> anyhow::Result<()> {
    loop {
        let mut last_cause = String::new();
        let log_once = |error: ApiError| {
            if error.to_string() != last_cause {
                last_cause = error.to_string();
                tracing::warn!(%error, "cannot take the lease");
            }
        };
        candidate.become_leader(log_once).await;
        tracing::info!("leading");
        metrics::set_leader(true);
        work_during(candidate.stay_leader(), lead(Arc::clone(monitor))).await?;
        metrics::set_leader(false);
        metrics::forget_rollouts();
        tracing::warn!("no longer leading");
    }
}

/// Work that ends by itself has crashed, and may do so again at once. The process then exits,
/// so that the kubelet backs off and the pod does not look healthy.
async fn work_during(
    term: impl Future<Output = ()>,
    work: impl Future<Output = ()> + Send + 'static,
) -> anyhow::Result<()> {
    // On a task of its own, so that it cannot delay a renewal.
    let mut task = JoinSet::new();
    task.spawn(work);
    tokio::select! {
        () = term => task.shutdown().await,
        _ = task.join_next() => anyhow::bail!("the monitor's work has stopped"),
    }
    Ok(())
}

/// Its tasks end with it. It ends if one of them does.
async fn lead(monitor: Arc<Monitor>) {
    let api = monitor.lookups.api.clone();
    let mut tasks = JoinSet::new();
    tasks.spawn(gates::keep_counting(
        api.clone(),
        monitor.args.gate_controller.clone(),
    ));

    let (looks, look_worker) = queue::new(LOOKS_AT_ONCE);
    let (azure_reads, azure_worker) = queue::new(AZURE_READS_AT_ONCE);
    let (urgent_looks, urgent_worker) = queue::new(AZURE_READS_AT_ONCE);
    let (rollouts, rollout_worker) = queue::new(ROLLOUTS_AT_ONCE);
    let leader = Arc::new(Leader::new(
        monitor,
        [looks, urgent_looks, azure_reads, rollouts],
    ));
    tasks.spawn(rollouts::judge::keep_judging(Arc::clone(&leader)));
    tasks.spawn(rollout_worker.run(Arc::clone(&leader), rollouts::publish::reconcile));
    tasks.spawn(urgent_worker.run(Arc::clone(&leader), reconcile::reconcile_once));
    tasks.spawn(look_worker.run(Arc::clone(&leader), reconcile::reconcile));
    tasks.spawn(azure_worker.run(Arc::clone(&leader), azure::reconcile));
    for kind in store::watched_kinds() {
        let leader = Arc::clone(&leader);
        let take = move |change: crate::watch::Change| leader.apply(kind, change);
        tasks.spawn(keep_watching(
            api.clone(),
            kind,
            "its machines may go unreported",
            take,
        ));
    }
    tasks.join_next().await;
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use super::*;

    #[tokio::test]
    async fn a_crash_ends_the_monitor_and_a_lost_lease_does_not() {
        let crashed = work_during(pending(), async { panic!("a fault") }).await;
        assert_eq!(
            crashed.unwrap_err().to_string(),
            "the monitor's work has stopped"
        );
        work_during(async {}, pending()).await.unwrap();
    }
}
