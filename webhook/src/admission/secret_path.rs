//! Makes sure that only the API server is answered.
//!
//! Managed clusters let nobody give the API server a client certificate.
//! So the server writes a random path into its own webhook rules,
//! as cert-manager writes the CA bundle there, and answers only at the paths that those rules name.
//! The rules are the one place where the path is kept,
//! so all replicas agree and no manifest holds it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::lenient::{items, text};
use bootcheck::outbound::tls_provider;
use bootcheck::text::sha256_hex;
use futures_util::StreamExt;
use http::StatusCode;
use kube::api::{DynamicObject, GetParams};
use kube::core::{ApiResource, GroupVersionKind};
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::metrics::{self, PathState};

/// For when the watch is down, and for the end of a rollout.
const READ_EVERY: Duration = Duration::from_secs(5);
/// A wrong path makes us read the rules, and this bounds how often.
const PAUSE_BETWEEN_READS: Duration = Duration::from_millis(100);
const LONGEST_WAIT_FOR_READ: Duration = Duration::from_secs(2);
/// An API server goes on using a path for a moment after the rules have changed.
const GRACE: Duration = Duration::from_secs(20);
/// A path that has leaked is of no use for long.
const PATH_LIFETIME: Duration = Duration::from_secs(3_600);
const FLAG: &str = "--secret-path-in=";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Validate,
    Mutate,
}

impl Route {
    pub fn at(path: &str) -> Option<Self> {
        [Self::Validate, Self::Mutate]
            .into_iter()
            .find(|route| route.plain_path() == path)
    }

    /// For a path such as `/validate/SECRET`.
    pub fn before_secret(path: &str) -> Option<Self> {
        Self::at(
            path.rsplit_once('/')
                .filter(|(_, secret)| secret.len() >= 32)?
                .0,
        )
    }

    fn plain_path(self) -> &'static str {
        match self {
            Self::Validate => "/validate",
            Self::Mutate => "/mutate",
        }
    }

    fn rules_resource(self) -> ApiResource {
        let kind = match self {
            Self::Validate => "ValidatingWebhookConfiguration",
            Self::Mutate => "MutatingWebhookConfiguration",
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(
            "admissionregistration.k8s.io",
            "v1",
            kind,
        ))
    }
}

/// The paths are kept as digests, so that the time of a comparison gives nothing away.
#[derive(Default)]
struct Allowed {
    now: HashSet<String>,
    /// When `now` was last changed.
    since: Option<Instant>,
    /// Each with when it left the rules.
    retired: HashMap<String, Instant>,
}

/// The rules of one route.
struct Rules {
    api: Api,
    release: String,
    route: Route,
    allowed: Mutex<Allowed>,
    wants_read: Notify,
    /// When the last finished read began.
    last_read: watch::Sender<Option<Instant>>,
}

pub struct SecretPaths(Vec<Arc<Rules>>);

impl SecretPaths {
    /// Returns once the rules have been read, or that has taken too long.
    pub async fn start(api: &Api, release: String, injects_gate: bool) -> Arc<Self> {
        let mut all = Vec::new();
        for route in [Route::Validate]
            .into_iter()
            .chain(injects_gate.then_some(Route::Mutate))
        {
            let rules = Arc::new(Rules {
                api: api.with_own_limit(2),
                release: release.clone(),
                route,
                allowed: Mutex::default(),
                wants_read: Notify::new(),
                last_read: watch::Sender::new(None),
            });
            metrics::set_path_state(route.plain_path(), PathState::Unknown);
            tokio::spawn(Arc::clone(&rules).keep_reading());
            tokio::spawn(Arc::clone(&rules).keep_watching());
            rules.read_now().await;
            all.push(rules);
        }
        Arc::new(Self(all))
    }

    pub async fn allows(&self, path: &str) -> bool {
        let route = Route::at(path).or(Route::before_secret(path));
        let Some(rules) = self.0.iter().find(|rules| Some(rules.route) == route) else {
            return false;
        };
        if !rules.allows(path) {
            // Another replica may just have written it.
            rules.read_now().await;
        }
        rules.allows(path)
    }
}

impl Rules {
    fn allows(&self, path: &str) -> bool {
        let digest = sha256_hex(path);
        let allowed = self.allowed.lock().unwrap_or_else(PoisonError::into_inner);
        allowed.now.contains(&digest)
            || allowed
                .retired
                .get(&digest)
                .is_some_and(|left| left.elapsed() < GRACE)
    }

    fn allow(&self, paths: &[String], state: PathState) {
        metrics::set_path_state(self.route.plain_path(), state);
        let digests: HashSet<_> = paths.iter().map(sha256_hex).collect();
        let mut allowed = self.allowed.lock().unwrap_or_else(PoisonError::into_inner);
        if allowed.now != digests {
            let earlier = std::mem::replace(&mut allowed.now, digests);
            allowed.retired.retain(|_, left| left.elapsed() < GRACE);
            allowed
                .retired
                .extend(earlier.into_iter().map(|digest| (digest, Instant::now())));
            allowed.since = Some(Instant::now());
        }
    }

    fn is_path_old(&self) -> bool {
        let since = self
            .allowed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .since;
        since.is_some_and(|since| since.elapsed() > PATH_LIFETIME)
    }

    async fn read_now(&self) {
        let asked = Instant::now();
        let mut last_read = self.last_read.subscribe();
        self.wants_read.notify_one();
        drop(
            timeout(
                LONGEST_WAIT_FOR_READ,
                last_read.wait_for(|began| *began >= Some(asked)),
            )
            .await,
        );
    }

    fn objects(&self) -> kube::Api<DynamicObject> {
        self.api.dynamic(&self.route.rules_resource(), None)
    }

    async fn keep_watching(self: Arc<Self>) {
        let config = watcher::Config::default().fields(&format!("metadata.name={}", self.release));
        let changes = watcher(self.objects(), config).default_backoff();
        changes
            .for_each(|_| async { self.wants_read.notify_one() })
            .await;
    }

    async fn keep_reading(self: Arc<Self>) {
        let mut last_cause = String::new();
        let mut has_written = false;
        loop {
            drop(timeout(READ_EVERY, self.wants_read.notified()).await);
            let began = Instant::now();
            let outcome = match self.read(has_written).await {
                Ok(Some((rules, path))) => self
                    .write(rules, path)
                    .await
                    .map(|state| has_written |= state == PathState::Secret),
                other => other.map(drop),
            };
            let cause = match outcome {
                // Another writer came between.
                Err(error) if error.is(StatusCode::CONFLICT) => {
                    self.wants_read.notify_one();
                    continue;
                }
                outcome => outcome
                    .err()
                    .map(|error| error.to_string())
                    .unwrap_or_default(),
            };
            if !cause.is_empty() && cause != last_cause {
                tracing::warn!(
                    error = cause,
                    "cannot keep a secret path in the webhook rules"
                );
            }
            last_cause = cause;
            self.last_read.send_replace(Some(began));
            sleep(PAUSE_BETWEEN_READS).await;
        }
    }

    /// Takes the paths that the rules name.
    /// Gives the rules and a path if that is to be written into them.
    async fn read(&self, has_written: bool) -> Result<Option<(DynamicObject, String)>, ApiError> {
        let read = self
            .api
            .read(&self.objects(), &self.release, &GetParams::default())
            .await;
        // An outage leaves what we know in force. A lost permission does not pass by itself.
        if read
            .as_ref()
            .is_err_and(|error| error.is(StatusCode::FORBIDDEN))
        {
            metrics::set_path_state(self.route.plain_path(), PathState::Unknown);
        }
        let Some(rules) = read? else {
            self.allow(&[], PathState::Unknown);
            return Ok(None);
        };
        let mut paths = paths_in(&rules.data);
        let states: Vec<_> = paths.iter().map(|path| self.state_of(path)).collect();
        let worst = states.iter().copied().max().unwrap_or(PathState::Unknown);
        paths.retain(|path| self.state_of(path) != PathState::Unknown);
        self.allow(&paths, worst);

        // The API server's errors quote the path while no replica answers,
        // so each process begins with a new one.
        if worst == PathState::Secret && has_written && !self.is_path_old() {
            return Ok(None);
        }
        // An earlier release's replicas answer only at the plain path.
        // A secret one shows that they have gone.
        let may_have_earlier_replicas = match worst {
            PathState::Plain => {
                !states.contains(&PathState::Secret) && !self.is_rolled_out(&rules.data).await?
            }
            PathState::Unknown if !has_written && !states.contains(&PathState::Secret) => self
                .is_rolled_out(&rules.data)
                .await
                .is_ok_and(|is_rolled_out| !is_rolled_out),
            _ => false,
        };
        if may_have_earlier_replicas {
            return Ok(
                (worst == PathState::Unknown).then(|| (rules, self.route.plain_path().to_owned()))
            );
        }
        Ok(Some((
            rules,
            format!(
                "{}/{}",
                self.route.plain_path(),
                random_word().ok_or(ApiError::Malformed)?
            ),
        )))
    }

    async fn write(&self, mut rules: DynamicObject, path: String) -> Result<PathState, ApiError> {
        let webhooks = rules.data["webhooks"].as_array_mut().into_iter().flatten();
        for service in webhooks.filter_map(|webhook| webhook.pointer_mut("/clientConfig/service")) {
            service["path"] = json!(path);
        }
        self.api.write(&self.objects(), &rules).await?;
        let state = self.state_of(&path);
        self.allow(&[path], state);
        let is_secret = state == PathState::Secret;
        tracing::info!(
            route = self.route.plain_path(),
            is_secret,
            "wrote a path into the webhook rules"
        );
        Ok(state)
    }

    fn state_of(&self, path: &str) -> PathState {
        if Route::before_secret(path) == Some(self.route) {
            PathState::Secret
        } else if path == self.route.plain_path() {
            PathState::Plain
        } else {
            PathState::Unknown
        }
    }

    /// Whether all the replicas behind the rules know about secret paths.
    async fn is_rolled_out(&self, rules: &Value) -> Result<bool, ApiError> {
        let namespace = text(&rules["webhooks"][0]["clientConfig"]["service"]["namespace"]);
        let path = format!(
            "/apis/apps/v1/namespaces/{namespace}/deployments/{}",
            self.release
        );
        let (deployment, _) = self.api.request(&path, None).await?;
        let number = |pointer: &str| {
            deployment
                .pointer(pointer)
                .and_then(Value::as_u64)
                .unwrap_or_default()
        };
        let mut args = items(&deployment["spec"]["template"]["spec"]["containers"][0]["args"]);
        let is_observed = deployment["status"]["observedGeneration"].is_null()
            || number("/status/observedGeneration") >= number("/metadata/generation");
        Ok(args.any(|arg| text(arg).starts_with(FLAG))
            && is_observed
            && number("/status/updatedReplicas") >= number("/status/replicas"))
    }
}

/// One for each webhook, and an empty one where it has none.
fn paths_in(rules: &Value) -> Vec<String> {
    items(&rules["webhooks"])
        .map(|webhook| text(&webhook["clientConfig"]["service"]["path"]).to_owned())
        .collect()
}

fn random_word() -> Option<String> {
    let mut bytes = [0; 16];
    tls_provider().secure_random.fill(&mut bytes).ok()?;
    Some(format!("{:032x}", u128::from_be_bytes(bytes)))
}
