//! Reads rollouts and the objects around them:
//! all of a namespace or a cluster, or just one rollout's.

use std::collections::{BTreeSet, HashSet};

use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::api::{Api, ApiError, Query};
use super::{Object, objects};
use crate::model::kind::{self, Kind};
use crate::model::{
    ByName, MachineKind, Near, Origin, Reference, Rollout, Rollouts, Template, Use,
};
use crate::syntax::names::is_subdomain;

const READS_AT_ONCE: usize = 8;
/// For one review. A real template reads a few.
const MAX_SECRETS_OF_ONE: usize = 16;

#[derive(Default)]
pub struct RolloutSurvey {
    pub rollouts: Rollouts,
    /// Those that a rollout on Azure uses, with the text of their `contentFrom`.
    pub templates: ByName<Template>,
    /// What could not be read, each with why.
    pub errors: Vec<(String, ApiError)>,
}

impl RolloutSurvey {
    /// Those on Azure, in order of namespace and name.
    pub fn on_azure(&self) -> Vec<&Rollout> {
        let all = self.rollouts.all.iter().map(|(_, rollout)| rollout);
        let mut on_azure: Vec<_> = all.filter(|rollout| rollout.is_on_azure()).collect();
        on_azure.sort_by_key(|rollout| (&rollout.id.namespace, &rollout.id.name, &rollout.id.kind));
        on_azure
    }

    /// What its template's machines run.
    pub fn use_by(&self, rollout: &Rollout) -> Use {
        let vm = self.rollouts.vm_of(rollout, Near::default());
        Use {
            guest: vm.and_then(|vm| vm.guest),
            version: rollout.version,
        }
    }

    pub fn template_of(&self, rollout: &Rollout) -> Option<&Template> {
        let named = rollout.template.as_ref()?;
        self.templates.get(
            &named.kind,
            &rollout.id.namespace,
            &named.name,
            Near::default(),
        )
    }
}

/// An error means that the rollouts or their templates could not be listed.
pub async fn survey(
    api: &Api,
    namespace: Option<&str>,
    cluster: Option<&str>,
) -> Result<RolloutSurvey, ApiError> {
    let mut survey = RolloutSurvey::default();
    survey.rollouts.is_live = true;
    let query = Query {
        namespace,
        ..Query::default()
    };
    let makers = [
        kind::MACHINE_DEPLOYMENT,
        MachineKind::MachinePool.kind(),
        kind::KUBEADM_CONTROL_PLANE,
    ];
    for kind in makers {
        api.list(kind, query, |object| {
            let is_elsewhere = |rollout: Rollout| {
                cluster.is_some_and(|name| rollout.cluster.as_deref() != Some(name))
            };
            if !object.is_deleting() && !objects::rollout(&object).is_some_and(is_elsewhere) {
                survey.add(&object);
            }
        })
        .await?;
    }
    if survey.on_azure().is_empty() {
        return Ok(survey);
    }
    let used = survey.used_templates();
    api.list(kind::KUBEADM_TEMPLATE, query, |object| {
        if used.contains(&(object.namespace().to_owned(), object.identity().reference())) {
            survey.add(&object);
        }
    })
    .await?;
    let of_pools = used
        .into_iter()
        .filter(|(_, named)| named.kind == kind::KUBEADM_CONFIG.name);
    let mut configs = stream::iter(of_pools)
        .map(|(namespace, named)| config_named(api, namespace, named.name))
        .buffer_unordered(READS_AT_ONCE);
    while let Some(config) = configs.next().await {
        config?.inspect(|config| survey.add(config));
    }
    for kind in [
        kind::AZURE_MACHINE_TEMPLATE,
        kind::AZURE_MACHINE_POOL,
        kind::CLUSTER,
        kind::AZURE_CLUSTER,
    ] {
        if let Err(error) = api.list(kind, query, |object| survey.add(&object)).await {
            survey.errors.push((format!("{}s", kind.name), error));
        }
    }
    survey.read_secrets(api).await;
    Ok(survey)
}

/// Each machine has a config too, so listing all for a few pools would be slow.
/// It is still a list, since the audit's role has no `get`.
async fn config_named(
    api: &Api,
    namespace: String,
    name: String,
) -> Result<Option<Object>, ApiError> {
    // No object has such a name, and it would change the selector's meaning.
    if !is_subdomain(&name) {
        return Ok(None);
    }
    let by_name = format!("metadata.name={name}");
    let query = Query {
        namespace: Some(&namespace),
        fields: Some(&by_name),
        ..Query::default()
    };
    let mut found = None;
    api.list(kind::KUBEADM_CONFIG, query, |object| found = Some(object))
        .await?;
    Ok(found)
}

impl RolloutSurvey {
    fn add(&mut self, object: &Object) {
        objects::add_to_rollouts(&mut self.rollouts, object, Origin::default());
        if let Some(template) = objects::template(object) {
            let id = template.id.clone();
            self.templates.insert(
                &id.kind,
                &id.namespace,
                &id.name,
                Origin::default(),
                template,
            );
        }
    }

    fn used_templates(&self) -> HashSet<(String, Reference)> {
        let named =
            |rollout: &Rollout| Some((rollout.id.namespace.clone(), rollout.template.clone()?));
        self.on_azure().into_iter().filter_map(named).collect()
    }

    async fn read_secrets(&mut self, api: &Api) {
        let mut wanted = BTreeSet::new();
        for rollout in self.on_azure() {
            let Some(template) = self.template_of(rollout) else {
                continue;
            };
            let names = self
                .rollouts
                .secrets_needed_by(rollout, template, Near::default());
            wanted.extend(
                names
                    .into_iter()
                    .map(|name| (rollout.id.namespace.clone(), name)),
            );
        }
        if let Err(error) = read_secrets(api, wanted, &mut self.rollouts).await {
            self.errors
                .push(("The Secrets that templates name".to_owned(), error));
        }
        for (_, template) in self.templates.iter_mut() {
            self.rollouts.fill(template, Near::default());
        }
    }
}

/// Reads all that it can, and gives the last error.
async fn read_secrets(
    api: &Api,
    wanted: BTreeSet<(String, String)>,
    rollouts: &mut Rollouts,
) -> Result<(), ApiError> {
    let read = |(namespace, name): (String, String)| async move {
        let secret = api.get(kind::SECRET, &namespace, &name).await;
        (namespace, name, secret)
    };
    let mut reads = stream::iter(wanted)
        .map(read)
        .buffer_unordered(READS_AT_ONCE);
    let mut outcome = Ok(());
    while let Some((namespace, name, secret)) = reads.next().await {
        match secret {
            Ok(Some(secret)) => objects::add_to_rollouts(rollouts, &secret, Origin::default()),
            Ok(None) => drop(rollouts.missing_secrets.insert((namespace, name))),
            Err(error) => outcome = Err(error),
        }
    }
    outcome
}

/// The object that `named` refers to, if it is of one of these kinds.
pub async fn get(
    api: &Api,
    namespace: &str,
    named: Option<&Reference>,
    kinds: &[Kind],
) -> Result<Option<Object>, ApiError> {
    let Some(named) = named else { return Ok(None) };
    match kinds.iter().find(|kind| kind.name == named.kind) {
        Some(kind) => api.get(*kind, namespace, &named.name).await,
        None => Ok(None),
    }
}

/// The objects around one rollout, in two rounds of reads.
pub async fn around(
    api: &Api,
    rollout: &Rollout,
    template: Option<&Template>,
) -> Result<Rollouts, ApiError> {
    let namespace = &rollout.id.namespace;
    let near = Near::default();
    let vm_kinds = [kind::AZURE_MACHINE_TEMPLATE, kind::AZURE_MACHINE_POOL];
    let (vm, cluster) = tokio::try_join!(
        get(api, namespace, rollout.infra.as_ref(), &vm_kinds),
        cluster_of(api, rollout)
    )?;
    let mut rollouts = Rollouts {
        is_live: true,
        ..Rollouts::default()
    };
    for object in vm.iter().chain(&cluster) {
        objects::add_to_rollouts(&mut rollouts, object, Origin::default());
    }

    let cluster = rollouts.cluster_of(rollout, near).cloned();
    let infra = cluster.as_ref().and_then(|cluster| cluster.infra.as_ref());
    let control_plane = cluster
        .as_ref()
        .and_then(|cluster| cluster.control_plane.as_ref());
    let secrets = template
        .map(|template| rollouts.secrets_needed_by(rollout, template, near))
        .unwrap_or_default();
    let secrets = secrets
        .into_iter()
        .take(MAX_SECRETS_OF_ONE)
        .map(|name| (namespace.clone(), name));
    let (network, control_plane, ()) = tokio::try_join!(
        get(api, namespace, infra, &[kind::AZURE_CLUSTER]),
        get(
            api,
            namespace,
            control_plane,
            &[kind::KUBEADM_CONTROL_PLANE]
        ),
        read_secrets(api, secrets.collect(), &mut rollouts),
    )?;
    for object in network.iter().chain(&control_plane) {
        objects::add_to_rollouts(&mut rollouts, object, Origin::default());
    }
    Ok(rollouts)
}

/// A control plane with no label yet is found through the Cluster that names it.
async fn cluster_of(api: &Api, rollout: &Rollout) -> Result<Option<Object>, ApiError> {
    let namespace = &rollout.id.namespace;
    if let Some(name) = &rollout.cluster {
        return api.get(kind::CLUSTER, namespace, name).await;
    }
    let mut found = None;
    let query = Query {
        namespace: Some(namespace),
        ..Query::default()
    };
    api.list(kind::CLUSTER, query, |object| {
        if object.spec::<Value>()["controlPlaneRef"]["name"] == rollout.id.name {
            found = Some(object);
        }
    })
    .await?;
    Ok(found)
}

/// The MachineDeployments or the pools on Azure that make machines from this template.
pub async fn users_of(api: &Api, template: &Template) -> Result<Vec<Rollout>, ApiError> {
    let kind = match template.id.kind.as_str() {
        "KubeadmConfigTemplate" => kind::MACHINE_DEPLOYMENT,
        "KubeadmConfig" => MachineKind::MachinePool.kind(),
        _ => return Ok(Vec::new()),
    };
    let named = Some(template.id.reference());
    let mut users = Vec::new();
    let query = Query {
        namespace: Some(&template.id.namespace),
        ..Query::default()
    };
    api.list(kind, query, |object| {
        let rollout = objects::rollout(&object).filter(|_| !object.is_deleting());
        users.extend(rollout.filter(|rollout| rollout.template == named && rollout.is_on_azure()));
    })
    .await?;
    Ok(users)
}
