//! One machine that lacks a node, followed until it has one or is deleted.
//!
//! What the cluster shows is published at once. Azure is read beside that, since its queue can be long.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::analysis::tokens::NeededToken;
use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::records::Update;
use bootcheck::cluster::{objects, workload};
use bootcheck::files::evidence::{FromAzure, from_azure};
use bootcheck::finding::{Code, Finding};
use bootcheck::model::{Facts, Source, kind};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::report::Report;
use super::snapshot::{Glance, Snapshot};
use super::{Monitor, TIMEOUT};
use crate::metrics::{self, Counted};
use crate::publish::is_final;

/// The API server drops an event after an hour, so one that still holds is renewed before that.
const RENEW_EVENT_AFTER: SignedDuration = SignedDuration::from_mins(45);
const SHORTEST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const LONGEST_AZURE_PAUSE: Duration = Duration::from_secs(3_600);
const RETRY_AFTER: Duration = Duration::from_secs(3);
const ATTEMPTS_ONCE_DELETED: usize = 20;

type Latest = (Arc<Snapshot>, Glance);

pub struct Case(watch::Sender<Latest>);

impl Case {
    pub fn open(monitor: &Arc<Monitor>, snapshot: Snapshot, glance: Glance, tasks: &mut JoinSet<()>) -> Self {
        let (sender, latest) = watch::channel((Arc::new(snapshot), glance));
        let (azure, wants_azure) = (watch::Sender::new(None), watch::Sender::new(false));
        let follower = Follower { monitor: Arc::clone(monitor), latest, azure, wants_azure };
        tasks.spawn(async move {
            tokio::select! { () = follower.follow() => {}, () = follower.keep_reading_azure() => {} }
        });
        Self(sender)
    }

    pub fn update(&self, snapshot: Snapshot, glance: Glance) {
        self.0.send_if_modified(|latest| std::mem::replace(latest, (Arc::new(snapshot), glance)).1 != latest.1);
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }
}

struct Follower {
    monitor: Arc<Monitor>,
    latest: watch::Receiver<Latest>,
    azure: watch::Sender<Option<Arc<FromAzure>>>,
    wants_azure: watch::Sender<bool>,
}

/// What has been said of the machine.
#[derive(Default)]
struct Said {
    report: Option<Report>,
    expired_token: Option<Finding>,
    metrics: Vec<Counted>,
}

/// The longer nothing has changed, the less likely it is to.
fn pause(since: Instant, longest: Duration) -> Duration {
    (since.elapsed() / 4).clamp(SHORTEST_PAUSE, longest)
}

impl Follower {
    async fn follow(&self) {
        let (mut latest, mut azure, mut said) = (self.latest.clone(), self.azure.subscribe(), Said::default());
        let (opened, mut failures) = (Instant::now(), 0);
        loop {
            let (snapshot, glance) = latest.borrow_and_update().clone();
            azure.mark_unchanged();
            if snapshot.is_deleted {
                return self.report_deletion(&snapshot, &glance, said).await;
            }
            let outcome = self.look_and_publish(&snapshot, &glance, &mut said).await;
            failures = if outcome.is_err() { failures + 1 } else { 0 };
            let pause = match outcome {
                Ok(()) if !glance.needs_a_look() => return,
                Ok(()) => pause(opened, LONGEST_PAUSE),
                Err(_) if failures < 3 => RETRY_AFTER,
                Err(error) => {
                    tracing::warn!(machine = %snapshot.machine.id, %error, "cannot report; trying again");
                    pause(opened, LONGEST_PAUSE / 20)
                }
            };
            tokio::select! { () = sleep(pause) => {}, Ok(()) = latest.changed() => {}, _ = azure.changed() => {} }
        }
    }

    async fn look_and_publish(&self, snapshot: &Snapshot, glance: &Glance, said: &mut Said) -> Result<(), ApiError> {
        let (api, machine) = (&self.monitor.api, &snapshot.machine);
        // A lookup that fails changes nothing.
        said.expired_token = self.expired_token(snapshot, glance).await.unwrap_or(said.expired_token.take());
        let expired = said.expired_token.clone();
        let _turn = self.monitor.api_turns.acquire().await;
        let report = self.look(snapshot, glance, expired.clone(), said.report.as_ref()).await?;
        let of_report = report.as_ref().map(|it| Counted::without_node(it.state, it.cause.as_str(), it.azure_code));
        said.metrics = of_report.into_iter().chain(expired.map(|_| Counted::expired_token())).collect();
        if report.as_ref().map(|it| it.cause) != said.report.as_ref().map(|it| it.cause) {
            let cause = report.as_ref().map(|it| it.cause.as_str());
            tracing::info!(machine = %machine.id, cause, "{}", if cause.is_some() { "no node" } else { "cleared" });
        }
        said.report.clone_from(&report);
        // A pool's next instance may fail in another way.
        self.wants_azure.send_replace(report.as_ref().is_some_and(|it| !it.is_final() || snapshot.facts().is_pool()));

        if let Some(report) = &report {
            unless_final("event", report.event(machine).write_unless_within(api, RENEW_EVENT_AFTER).await)?;
        } else if self.azure.borrow().is_some() {
            self.azure.send_replace(None);
        }
        let write = async {
            let mut update = Update::begin(api, machine).await?;
            update.status.note_diagnosis(report.map(|report| report.diagnosed));
            update.save(api, machine).await
        };
        unless_final("record", write.await)
    }

    /// Reads the Secret and the config too. `earlier` is our last report.
    async fn look(
        &self,
        snapshot: &Snapshot,
        glance: &Glance,
        note: Option<Finding>,
        earlier: Option<&Report>,
    ) -> Result<Option<Report>, ApiError> {
        if glance.cause.is_none() {
            return Ok(None);
        }
        let (monitor, machine) = (&self.monitor, &snapshot.machine);
        let read = async |wanted: Option<(kind::Kind, String)>| match wanted {
            Some((kind, name)) => monitor.api.get(kind, &machine.id.namespace, &name).await,
            None => Ok(None),
        };
        let config =
            machine.provider().zip(machine.config()).map(|(it, config)| (kind::config_of(it), config.name.clone()));
        let (secret, config) =
            tokio::join!(read(machine.expected_secret().map(|name| (kind::SECRET, name))), read(config));
        let config = config.or_else(|error| if is_final(&error) { Ok(None) } else { Err(error) })?;
        let (secret, config) = (secret.map(|it| objects::secret(&it?)), config.as_ref().and_then(objects::config));
        let source = match &secret {
            // A deleted machine takes its Secret with it.
            Ok(None) if snapshot.is_deleted && machine.secret_name().is_some() => Source::NotRead,
            Ok(secret) => secret.as_ref().into(),
            Err(error) if is_final(error) => Source::NotRead,
            Err(error) => return Err(error.clone()),
        };
        let (facts, azure) =
            (Facts { source, config: config.as_ref(), ..snapshot.facts() }, self.azure.borrow().clone());
        let assessment = snapshot.assess(&facts, monitor.clock(), azure.as_deref(), monitor.args.warn_only);
        let notes: Vec<_> = note.into_iter().chain(azure.iter().flat_map(|it| it.what_was_not_read())).collect();
        let report = Report::of(&assessment, &facts, &notes, Timestamp::now());
        let has_console = azure.is_some_and(|it| !it.consoles.is_empty());
        let recorded = earlier.map(|it| &it.diagnosed).or(snapshot.recorded());
        Ok(report.map(|report| report.or_earlier(recorded, has_console)))
    }

    /// The outer `None` is a lookup that failed.
    async fn expired_token(&self, snapshot: &Snapshot, glance: &Glance) -> Option<Option<Finding>> {
        let tokens = Vec::from_iter(glance.sent_token.clone().map(|id| (0, NeededToken::sent(id))));
        match workload::look_up_tokens(&self.monitor.api, &[&snapshot.machine], tokens, TIMEOUT / 3).await.pop() {
            Some((_, finding)) if finding.code() != Code::TokenExpired => {
                tracing::warn!(machine = %snapshot.machine.id, reason = finding.message(), "cannot look up its token");
                None
            }
            found => Some(found.map(|(_, finding)| finding)),
        }
    }

    async fn keep_reading_azure(&self) {
        let (mut wanted, mut latest) = (self.wants_azure.subscribe(), self.latest.clone());
        let mut since = Instant::now();
        while wanted.wait_for(|is_wanted| *is_wanted).await.is_ok() {
            let instances = latest.borrow().1.instances.clone();
            self.read_azure().await;
            let others = async { latest.wait_for(|(_, glance)| glance.instances != instances).await.is_ok() };
            // What was read of a pool's earlier instances says nothing of its present ones.
            if timeout(pause(since, LONGEST_AZURE_PAUSE), others).await == Ok(true) {
                since = Instant::now();
                self.azure.send_replace(None);
                sleep(RETRY_AFTER).await;
            }
        }
    }

    async fn read_azure(&self) {
        let Some(arm) = &self.monitor.azure else { return };
        let _turn = self.monitor.azure_turns.acquire().await;
        let snapshot = Arc::clone(&self.latest.borrow().0);
        let subscription = self.monitor.args.azure.azure_subscription.as_deref();
        let found = from_azure(arm, &snapshot.facts(), subscription).await;
        metrics::count_azure_read(found.lookup.is_ok() && found.unread.is_empty());
        // What a console showed stays true when it can no longer be read.
        let has_console = self.azure.borrow().as_ref().is_some_and(|it| !it.consoles.is_empty());
        if !has_console || !found.consoles.is_empty() {
            self.azure.send_replace(Some(Arc::new(found)));
        }
    }

    /// Its record and its events go with it, so its controller is told.
    async fn report_deletion(&self, snapshot: &Snapshot, glance: &Glance, said: Said) {
        self.wants_azure.send_replace(false);
        let Said { report: earlier, metrics, .. } = said;
        drop(metrics);
        let Some(mut report) = self.tell_controller(snapshot, glance, earlier.as_ref()).await else { return };
        // The VM outlives the request to delete it by a minute or so.
        if self.monitor.azure.is_some() && !report.is_final() && timeout(4 * TIMEOUT, self.read_azure()).await.is_ok() {
            report = self.tell_controller(snapshot, glance, Some(&report)).await.unwrap_or(report);
        }
        metrics::count_deleted_without_node(report.cause.as_str());
    }

    async fn tell_controller(&self, snapshot: &Snapshot, glance: &Glance, earlier: Option<&Report>) -> Option<Report> {
        for _ in 0..ATTEMPTS_ONCE_DELETED {
            let attempt = async {
                let _turn = self.monitor.api_turns.acquire().await;
                let report = self.look(snapshot, glance, None, earlier).await?;
                if let Some(event) = report
                    .as_ref()
                    .and_then(|it| it.event_for_controller(&snapshot.machine, snapshot.instance.as_deref()))
                {
                    unless_final("event", event.write_unless_within(&self.monitor.api, SignedDuration::MAX).await)?;
                }
                Ok::<_, ApiError>(report)
            };
            match attempt.await {
                Ok(report) => return report,
                Err(_) => sleep(RETRY_AFTER).await,
            }
        }
        metrics::count_dropped_write("event", "api-error");
        None
    }
}

/// A write that no retry would get through must not keep the next from being tried.
fn unless_final(kind: &'static str, outcome: Result<(), ApiError>) -> Result<(), ApiError> {
    outcome.or_else(|error| {
        if !is_final(&error) {
            return Err(error);
        }
        metrics::count_dropped_write(kind, "api-error");
        tracing::warn!(kind, %error, "dropped a write");
        Ok(())
    })
}
