//! `bootcheck-webhook monitor`: says why a machine has no node. It changes no machine and no VM.

mod case;
mod gates;
mod report;
mod snapshot;
mod store;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bootcheck::analysis::Clock;
use bootcheck::azure::args::AzureArgs;
use bootcheck::azure::resource_manager::ResourceManager;
use bootcheck::cluster::api::Api;
use bootcheck::cluster::lease::Candidate;
use bootcheck::finding::CodeSet;
use bootcheck::text::parse_duration;
use case::Case;
use jiff::{SignedDuration, Timestamp};
use store::Store;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::server::{self, Lifecycle};
use crate::watch::keep_watching;
use crate::{ProcessArgs, metrics};

const SWEEP_EVERY: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(15);
const API_WORKERS: usize = 8;
const AZURE_WORKERS: usize = 4;
/// Resource Manager refills 25 reads and 10 writes a second, and the request for a console counts as a write.
const AZURE_PACE: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct MonitorArgs {
    /// How long a machine may wait for its VM or its Node
    #[arg(long, value_name = "DURATION", default_value = "20m", value_parser = parse_duration)]
    stuck_after: Duration,
    /// For a pool that lacks nodes, look up its last-sent join token in the workload cluster
    #[arg(long)]
    tokens: bool,
    /// Treat these codes' errors as warnings
    #[arg(long, value_name = "CODE,…", default_value = "", hide_default_value = true, value_parser = CodeSet::parse_known)]
    warn_only: CodeSet,
    /// Count the pods with these labels that lack the gate; may be repeated
    #[arg(long, value_name = "NS:KEY=VALUE,…", value_parser = gates::parse_controller)]
    gate_controller: Vec<gates::Controller>,
    /// The Lease by which replicas choose their leader
    #[arg(long, value_name = "NAME", default_value = "bootcheck-monitor")]
    lease: String,
    /// Its namespace [default: the pod's or the context's]
    #[arg(long, value_name = "NS")]
    lease_namespace: Option<String>,
    #[command(flatten)]
    pub process: ProcessArgs,
    #[command(flatten)]
    azure: AzureArgs,
}

struct Monitor {
    args: MonitorArgs,
    api: Api,
    azure: Option<ResourceManager>,
    api_turns: Semaphore,
    azure_turns: Semaphore,
}

impl Monitor {
    fn clock(&self) -> Clock {
        Clock { now: Timestamp::now(), stuck_after: self.args.stuck_after.try_into().unwrap_or(SignedDuration::MAX) }
    }
}

pub async fn run(args: MonitorArgs) -> anyhow::Result<()> {
    let lifecycle = Lifecycle::new()?;
    let api = args.process.api(4 * API_WORKERS, TIMEOUT).await?;
    let azure = args.azure.connect(TIMEOUT)?.map(|azure| azure.with_pace(AZURE_PACE));
    let identity = format!("{}_{:x}", std::env::var("HOSTNAME").unwrap_or_default(), RandomState::new().hash_one(()));
    let namespace = args.lease_namespace.as_deref().unwrap_or(api.default_namespace());
    let mut candidate = Candidate::new(&api, namespace, &args.lease, identity);
    metrics::set_leader(false);
    server::serve_health("monitor", args.process.metrics_listen, None, lifecycle.shutdown()).await?;
    tracing::info!(reads_azure = azure.is_some(), version = env!("CARGO_PKG_VERSION"), "waiting for the lease");

    let (api_turns, azure_turns) = (Semaphore::new(API_WORKERS), Semaphore::new(AZURE_WORKERS));
    let monitor = Arc::new(Monitor { args, api, azure, api_turns, azure_turns });
    tokio::select! {
        () = lead_when_elected(&mut candidate, &monitor) => {}
        () = lifecycle.run(Duration::ZERO, TIMEOUT, async {}) => {}
    }
    // If this fails, the lease runs out by itself.
    drop(tokio::time::timeout(Duration::from_secs(3), candidate.resign()).await);
    Ok(())
}

async fn lead_when_elected(candidate: &mut Candidate, monitor: &Arc<Monitor>) {
    loop {
        let mut last_cause = String::new();
        let log_once = |error: bootcheck::cluster::api::ApiError| {
            if std::mem::replace(&mut last_cause, error.to_string()) != last_cause {
                tracing::warn!(%error, "cannot take the lease");
            }
        };
        candidate.become_leader(log_once).await;
        tracing::info!("leading");
        metrics::set_leader(true);
        // On a task of its own, so that it cannot delay a renewal.
        let mut work = JoinSet::new();
        work.spawn(lead(Arc::clone(monitor)));
        tokio::select! { () = candidate.stay_leader() => {}, _ = work.join_next() => {} }
        metrics::set_leader(false);
        tracing::warn!("no longer leading");
    }
}

/// Its tasks end with it.
async fn lead(monitor: Arc<Monitor>) {
    let (store, mut tasks) = (Arc::new(Mutex::new(Store::default())), JoinSet::new());
    for kind in store::watched_kinds() {
        let store = Arc::clone(&store);
        tasks.spawn(keep_watching(monitor.api.clone(), kind, "its machines may go unreported", move |change| {
            store.lock().unwrap_or_else(PoisonError::into_inner).take(kind, change);
        }));
    }
    tasks.spawn(gates::keep_counting(monitor.api.clone(), monitor.args.gate_controller.clone()));
    let mut cases: HashMap<String, Case> = HashMap::new();
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        while tasks.try_join_next().is_some() {}
        cases.retain(|_, case| !case.is_closed());
        let snapshots = store.lock().unwrap_or_else(PoisonError::into_inner).sweep(|uid| cases.contains_key(uid));
        for snapshot in snapshots {
            let (uid, glance) = (snapshot.key(), snapshot.glance(monitor.clock(), monitor.args.tokens));
            if let Some(case) = cases.get(&uid) {
                case.update(snapshot, glance);
            } else if glance.needs_a_look() {
                cases.insert(uid, Case::open(&monitor, snapshot, glance, &mut tasks));
            }
        }
    }
}
