//! The record of the payloads that have made a node in one cluster.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use kube::api::{DynamicObject, GetParams};
use serde::Deserialize;
use serde_json::json;

use super::api::{Api, ApiError};
use super::records;
use crate::model::{Identity, Joined, Machine, kind};

/// Those of this machine's cluster.
pub async fn read(api: &Api, machine: &Machine) -> Result<Vec<Joined>, ApiError> {
    let object = api
        .get(
            kind::RECORD,
            &machine.id.namespace,
            &Joined::record_name(machine),
        )
        .await?;
    Ok(object
        .as_ref()
        .and_then(records::record)
        .map(|record| record.status.joined)
        .unwrap_or_default())
}

/// Fails with a conflict if another writer came between.
pub async fn add(api: &Api, machine: &Machine, joined: Joined) -> Result<(), ApiError> {
    let resource = api
        .resource(kind::RECORD)
        .await?
        .ok_or(ApiError::NotServed(kind::RECORD.name))?;
    let records = api.dynamic(&resource, Some(&machine.id.namespace));
    let name = Joined::record_name(machine);
    let stored: Option<DynamicObject> = api.read(&records, &name, &GetParams::default()).await?;
    let mut object = stored.unwrap_or_else(|| DynamicObject::new(&name, &resource));
    let known = Vec::<Joined>::deserialize(&object.data["status"]["joined"]).unwrap_or_default();
    let mut all = known.clone();
    joined.add_to(&mut all);
    if all == known {
        return Ok(());
    }
    object.data["spec"]["clusterName"] = json!(machine.cluster);
    object.data["status"]["joined"] = json!(all);
    // It outlives every machine and rollout, and goes with the Cluster.
    // OpenShift has no such object.
    if let Some(cluster) = machine
        .cluster
        .as_ref()
        .filter(|_| machine.is_cluster_api())
        && let Some(cluster) = api
            .get(kind::CLUSTER, &machine.id.namespace, cluster)
            .await?
    {
        let Identity {
            api_version,
            kind,
            name,
            uid,
            ..
        } = cluster.identity();
        *object.owner_references_mut() = vec![OwnerReference {
            api_version,
            kind,
            name,
            uid,
            ..Default::default()
        }];
    }
    api.write(&records, &object).await
}
