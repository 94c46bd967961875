//! From a VM's name back to its machine. The request names no namespace, and names can repeat.

use std::sync::Arc;

use bootcheck::azure::names::{self, ResourceId};
use bootcheck::azure::request::VmRequest;
use bootcheck::cluster::api::{ApiError, Query};
use bootcheck::cluster::kind::{self, Kind};
use bootcheck::cluster::{AzureCluster, CLUSTER_LABEL, Cluster, Infra, Machine, Object};
use bootcheck::payload::Guest;

use crate::lookup::{Found, Freshness, Lookups, Shared};

pub struct Locator {
    pub lookups: Lookups,
    /// By a cluster's name, subscription and resource group.
    namespaces: Shared<[String; 3], Vec<String>>,
    /// A shortened name can be traced only through a list, so one list serves a whole scale-out.
    listings: Shared<Listing, Vec<Listed>>,
}

/// A kind, a namespace or all, a label selector and a field selector.
type Listing = (Kind, Option<String>, Option<String>, Option<String>);

struct Listed {
    namespace: String,
    name: String,
    name_on_windows: String,
}

impl Locator {
    pub fn new(lookups: Lookups) -> Self {
        let listings = Shared::new("listing", |listed: &Vec<Listed>| listed.len() * (size_of::<Listed>() + 80));
        Self { lookups, namespaces: Shared::new("cluster", |_| 0), listings }
    }

    /// Each machine whose VM would have this name in this resource group.
    pub async fn candidates(&self, request: &VmRequest, freshness: Freshness) -> Result<Vec<Arc<Machine>>, ApiError> {
        let resource = &request.resource;
        let kind = if resource.is_scale_set { kind::AZURE_MACHINE_POOL } else { kind::AZURE_MACHINE };
        let mut candidates = Vec::new();
        for (namespace, name) in self.infra_names(request, kind, freshness).await? {
            let is_this_vm = |infra: &Arc<Infra>| {
                let in_other_cluster =
                    infra.cluster.as_ref().zip(request.cluster.as_ref()).is_some_and(|(own, tagged)| own != tagged);
                infra.azure_name.eq_ignore_ascii_case(&resource.name) && !in_other_cluster
            };
            let Some(infra) = self.lookups.infra(kind, &namespace, &name, freshness).await?.filter(is_this_vm) else {
                continue;
            };
            let Some(machine) = self.machine_of(&infra, kind, &namespace, &name, freshness).await? else { continue };
            // With a tag, the namespaces were chosen by resource group already.
            if request.cluster.is_none() {
                let cluster = self.lookups.cluster(&namespace, machine.cluster.as_deref()).await?;
                if !self.may_own(&namespace, cluster.as_ref(), resource).await? {
                    continue;
                }
            }
            candidates.push(machine);
        }
        Ok(candidates)
    }

    async fn infra_names(
        &self,
        request: &VmRequest,
        kind: Kind,
        freshness: Freshness,
    ) -> Result<Vec<(String, String)>, ApiError> {
        let ResourceId { name, is_scale_set, .. } = &request.resource;
        let may_be_shortened = request.guest != Some(Guest::Linux) && names::may_be_shortened(name, *is_scale_set);
        let known = match &request.cluster {
            Some(cluster) => self.namespaces_of(cluster, &request.resource, freshness).await?,
            None => None,
        };
        let scopes: Vec<Option<&str>> = match known.as_deref() {
            Some(namespaces) if !may_be_shortened => {
                return Ok(namespaces.iter().map(|namespace| (namespace.clone(), name.clone())).collect());
            }
            Some(namespaces) => namespaces.iter().map(|namespace| Some(namespace.as_str())).collect(),
            None => vec![None],
        };
        let labels = request.cluster.as_ref().map(|cluster| format!("{CLUSTER_LABEL}={cluster}"));
        let fields = (!may_be_shortened).then(|| format!("metadata.name={name}"));
        let mut found = Vec::new();
        for namespace in scopes {
            let query = Query { namespace, labels: labels.as_deref(), fields: fields.as_deref(), metadata_only: true };
            let read = || async {
                let mut listed = Vec::new();
                let note = |Object { metadata, .. }| {
                    let name_on_windows = names::on_windows(&metadata.name, *is_scale_set);
                    listed.push(Listed { namespace: metadata.namespace, name: metadata.name, name_on_windows });
                };
                self.lookups.api.list(kind, query, note).await.map(|()| Some(listed))
            };
            let key = (kind, namespace.map(str::to_owned), labels.clone(), fields.clone());
            let listed = self.listings.get(key, freshness, read).await?.unwrap_or_default();
            let matching = listed.iter().filter(|it| it.name == *name || it.name_on_windows == *name);
            found.extend(matching.map(|it| (it.namespace.clone(), it.name.clone())));
        }
        Ok(found)
    }

    /// Where clusters of this name use this resource group. `None` if no cluster has the name.
    async fn namespaces_of(&self, cluster: &str, resource: &ResourceId, freshness: Freshness) -> Found<Vec<String>> {
        let read = || async {
            let (fields, mut clusters) = (format!("metadata.name={cluster}"), Vec::new());
            let query = Query { fields: Some(&fields), ..Query::default() };
            self.lookups
                .api
                .list(kind::CLUSTER, query, |object| {
                    clusters.push((Cluster::parse(&object), object.metadata.namespace))
                })
                .await?;
            let mut namespaces = Vec::new();
            for (cluster, namespace) in &clusters {
                namespaces.extend(self.may_own(namespace, Some(cluster), resource).await?.then(|| namespace.clone()));
            }
            Ok((!clusters.is_empty()).then_some(namespaces))
        };
        self.namespaces
            .get([cluster.to_owned(), resource.subscription.clone(), resource.group.clone()], freshness, read)
            .await
    }

    /// False only when the cluster is known to use another subscription or resource group.
    async fn may_own(
        &self,
        namespace: &str,
        cluster: Option<&Cluster>,
        resource: &ResourceId,
    ) -> Result<bool, ApiError> {
        let Some(infra) =
            cluster.and_then(|cluster| cluster.infra.as_ref()).filter(|infra| infra.kind == kind::AZURE_CLUSTER.name)
        else {
            return Ok(true);
        };
        let azure = self
            .lookups
            .read(kind::AZURE_CLUSTER, namespace, &infra.name, |object| Some(AzureCluster::parse(object)))
            .await?;
        let fits = |own: Option<String>, requested: &str| own.is_none_or(|own| own.to_lowercase() == requested);
        Ok(azure.is_none_or(|azure| {
            fits(azure.subscription, &resource.subscription) && fits(azure.resource_group, &resource.group)
        }))
    }

    async fn machine_of(
        &self,
        infra: &Infra,
        kind: Kind,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Found<Machine> {
        if let Some((kind, owner)) = &infra.machine {
            return self.lookups.machine(*kind, namespace, &owner.name, freshness).await;
        }
        // A restore drops owners for a while.
        let Some(index) = self.lookups.index(namespace, freshness.live()).await? else { return Ok(None) };
        let referrer = index.of_infra(name).find(|referrer| referrer.kind.is_single() == (kind == kind::AZURE_MACHINE));
        let Some(referrer) = referrer else { return Ok(None) };
        self.lookups.machine(referrer.kind, namespace, &referrer.name, freshness).await
    }
}
