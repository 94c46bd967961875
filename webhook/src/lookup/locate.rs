//! From a VM's name back to its machine, by reads.
//! The request names no namespace, and names can repeat.

use bootcheck::cluster::api::{ApiError, Query};
use bootcheck::cluster::{Object, objects};
use bootcheck::model::azure::{ResourceId, VmRequest, may_be_shortened, name_on_windows};
use bootcheck::model::kind::{self, Kind};
use bootcheck::model::{CLUSTER_LABEL, Cluster, Infra, Machine, MachineKind, Platform};
use bootcheck::payload::Guest;

use super::cache::{Found, Freshness};
use super::links::Links;
use super::lookups::{Listed, Listing, Lookups};
use super::objects::Objects;

/// Whether `infra` would make this request, as far as its name and its cluster's name show.
pub fn is_made_by(request: &VmRequest, infra: &Infra) -> bool {
    let in_other_cluster = infra
        .cluster
        .as_ref()
        .zip(request.cluster.as_ref())
        .is_some_and(|(own, tag)| own != tag);
    infra
        .azure_name
        .eq_ignore_ascii_case(&request.resource.name)
        && !in_other_cluster
}

fn infra_kind(request: &VmRequest) -> Kind {
    if request.resource.is_scale_set {
        kind::AZURE_MACHINE_POOL
    } else {
        kind::AZURE_MACHINE
    }
}

fn is_perhaps_shortened(request: &VmRequest) -> bool {
    request.guest != Some(Guest::Linux)
        && may_be_shortened(&request.resource.name, request.resource.is_scale_set)
}

impl Lookups {
    /// Each machine whose VM would have this name in this resource group.
    pub(super) async fn locate(
        &self,
        request: &VmRequest,
        freshness: Freshness,
    ) -> Result<Vec<Links>, ApiError> {
        if request.is_openshift {
            return self.openshift_machines(request).await;
        }
        let mut candidates = Vec::new();
        for Listed {
            namespace, name, ..
        } in self.infra_names(request, freshness).await?
        {
            let infra = self
                .infra(infra_kind(request), &namespace, &name, freshness)
                .await?;
            let Some(infra) = infra.filter(|infra| is_made_by(request, infra)) else {
                continue;
            };
            let links = match &infra.machine {
                Some((kind, owner)) => self
                    .machine(*kind, &namespace, &owner.name, freshness)
                    .await?
                    .as_deref()
                    .map(Links::of),
                // A restore removes owners for a while.
                None => self
                    .referrers(&namespace, freshness.made_live())
                    .await?
                    .of_infra(request.resource.is_scale_set, &name),
            };
            let Some(links) = links else { continue };
            // With a tag, the namespaces were chosen by resource group already.
            if request.cluster.is_none() {
                let cluster = self
                    .cluster(&namespace, links.cluster.as_deref(), freshness)
                    .await?;
                if !self
                    .may_own(&namespace, cluster.as_ref(), &request.resource)
                    .await?
                {
                    continue;
                }
            }
            candidates.push(links);
        }
        Ok(candidates)
    }

    async fn openshift_machines(&self, request: &VmRequest) -> Result<Vec<Links>, ApiError> {
        let fields = format!("metadata.name={}", request.resource.name);
        let mut found = Vec::new();
        let is_in_group = |machine: &Machine| match &machine.platform {
            Platform::OpenShift {
                resource_group: Some(group),
                ..
            } => group.eq_ignore_ascii_case(&request.resource.group),
            _ => true,
        };
        let note = |object: Object| {
            found.extend(
                objects::machine(&object)
                    .filter(is_in_group)
                    .as_ref()
                    .map(Links::of),
            )
        };
        let query = Query {
            fields: Some(&fields),
            ..Query::default()
        };
        self.api
            .list(MachineKind::OpenShiftMachine.kind(), query, note)
            .await?;
        Ok(found)
    }

    /// A lagging index may know one machine of a shortened name,
    /// and not a newer one that shortens alike.
    pub(super) async fn are_all_of_name(
        &self,
        request: &VmRequest,
        found: &[Objects],
        freshness: Freshness,
    ) -> Result<bool, ApiError> {
        // If the bytes are a prefix of a known Secret's, they are that machine's.
        // So a cut can be refused without a list.
        let is_its_start = |objects: &Objects| {
            objects
                .facts()
                .payload()
                .is_some_and(|stored| stored.expose().starts_with(request.payload().expose()))
        };
        let machines: Vec<_> = found
            .iter()
            .filter_map(|objects| objects.machine.as_deref())
            .collect();
        let Some(first) = machines.first() else {
            return Ok(false);
        };
        if !is_perhaps_shortened(request) || found.iter().any(is_its_start) {
            return Ok(true);
        }
        let listed = self
            .list(request, Some(&first.id.namespace), freshness)
            .await?;
        let is_known = |listed: &Listed| {
            machines.iter().any(|machine| {
                machine
                    .infra()
                    .is_some_and(|infra| infra.name == listed.name)
            })
        };
        Ok(listed.iter().all(is_known))
    }

    async fn infra_names(
        &self,
        request: &VmRequest,
        freshness: Freshness,
    ) -> Result<Vec<Listed>, ApiError> {
        let namespaces = match &request.cluster {
            Some(cluster) => {
                self.namespaces_of(cluster, &request.resource, freshness)
                    .await?
            }
            None => None,
        };
        let Some(namespaces) = namespaces else {
            return self.list(request, None, freshness).await;
        };
        let mut found = Vec::new();
        for namespace in namespaces.iter() {
            if is_perhaps_shortened(request) {
                found.extend(self.list(request, Some(namespace), freshness).await?);
            } else {
                let name = request.resource.name.clone();
                found.push(Listed {
                    namespace: namespace.clone(),
                    name_on_windows: name.clone(),
                    name,
                });
            }
        }
        Ok(found)
    }

    /// Each infrastructure object whose name could give the request's.
    async fn list(
        &self,
        request: &VmRequest,
        namespace: Option<&str>,
        freshness: Freshness,
    ) -> Result<Vec<Listed>, ApiError> {
        let kind = infra_kind(request);
        let ResourceId {
            name, is_scale_set, ..
        } = &request.resource;
        let labels = request
            .cluster
            .as_ref()
            .map(|cluster| format!("{CLUSTER_LABEL}={cluster}"));
        let fields = (!is_perhaps_shortened(request)).then(|| format!("metadata.name={name}"));
        let query = Query {
            namespace,
            labels: labels.as_deref(),
            fields: fields.as_deref(),
            metadata_only: true,
        };
        let read = || async {
            let mut listed = Vec::new();
            let note = |object: Object| {
                let name_on_windows = name_on_windows(object.name(), *is_scale_set);
                listed.push(Listed {
                    namespace: object.namespace().into(),
                    name: object.name().into(),
                    name_on_windows,
                });
            };
            self.api
                .list(kind, query, note)
                .await
                .map(|()| Some(listed))
        };
        let key = Listing {
            kind,
            namespace: namespace.map(str::to_owned),
            labels: labels.clone(),
            fields: fields.clone(),
        };
        let listed = self
            .caches
            .listings
            .get(key, freshness, read)
            .await?
            .unwrap_or_default();
        let matching = listed
            .iter()
            .filter(|it| it.name == *name || it.name_on_windows == *name);
        Ok(matching.cloned().collect())
    }

    /// Where clusters of this name use this resource group. `None` if no cluster has the name.
    async fn namespaces_of(
        &self,
        cluster: &str,
        resource: &ResourceId,
        freshness: Freshness,
    ) -> Found<Vec<String>> {
        let read = || async {
            let fields = format!("metadata.name={cluster}");
            let mut clusters = Vec::new();
            let note = |object: Object| {
                clusters.push((objects::cluster(&object), object.namespace().to_owned()))
            };
            self.api
                .list(
                    kind::CLUSTER,
                    Query {
                        fields: Some(&fields),
                        ..Query::default()
                    },
                    note,
                )
                .await?;
            let mut namespaces = Vec::new();
            for (cluster, namespace) in &clusters {
                if self.may_own(namespace, cluster.as_ref(), resource).await? {
                    namespaces.push(namespace.clone());
                }
            }
            Ok((!clusters.is_empty()).then_some(namespaces))
        };
        let key = [
            cluster.to_owned(),
            resource.subscription.clone(),
            resource.group.clone(),
        ];
        self.caches.namespaces.get(key, freshness, read).await
    }

    /// False only when the cluster is known to use another subscription or resource group.
    async fn may_own(
        &self,
        namespace: &str,
        cluster: Option<&Cluster>,
        resource: &ResourceId,
    ) -> Result<bool, ApiError> {
        let infra = cluster.and_then(|cluster| cluster.infra.as_ref());
        let Some(infra) = infra.filter(|infra| infra.kind == kind::AZURE_CLUSTER.name) else {
            return Ok(true);
        };
        let object = (kind::AZURE_CLUSTER, namespace, infra.name.as_str());
        let cluster = self
            .read(object, Freshness::cached(), objects::azure_cluster)
            .await?;
        Ok(cluster.is_none_or(|cluster| cluster.may_hold(resource)))
    }
}
