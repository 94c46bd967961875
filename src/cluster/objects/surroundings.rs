//! The objects around a rollout: its machine template, its Cluster and AzureCluster, and Secrets.

use serde::Deserialize;
use serde_json::Value;

use super::rollout::{filled_text, first_of, reference, rollout, surge};
use crate::azure::profile::OsDisk;
use crate::cluster::Object;
use crate::lenient::items;
use crate::model::rollout::{ClusterSpec, Image, Network, Plan, SecretKeys, VmTemplate};
use crate::model::{Identity, Origin, Rollouts, kind};
use crate::payload::{AZURE_LIMIT, Payload};
use crate::text::decode_base64;

/// What CAPZ gives a cluster that names no subnets.
const DEFAULT_SUBNETS: [&str; 2] = ["10.0.0.0/16", "10.1.0.0/16"];

/// Keeps what matters of an object, and nothing of the kinds that do not.
pub fn add_to_rollouts(rollouts: &mut Rollouts, object: &Object, origin: Origin) {
    let Identity {
        kind,
        namespace,
        name,
        ..
    } = &object.identity();
    if let Some(rollout) = rollout(object) {
        rollouts.all.insert(kind, namespace, name, origin, rollout);
    } else if let Some(vm) = vm_template(object) {
        rollouts.vms.insert(kind, namespace, name, origin, vm);
    } else if object.is(kind::CLUSTER) {
        let cluster = cluster(object);
        if let Some(named) = &cluster.control_plane {
            rollouts
                .clusters
                .insert(&named.kind, namespace, &named.name, origin, cluster.clone());
        }
        rollouts
            .clusters
            .insert(kind, namespace, name, origin, cluster);
    } else if object.is(kind::AZURE_CLUSTER) {
        rollouts
            .networks
            .insert(kind, namespace, name, origin, network(object));
    } else if object.is(kind::SECRET) {
        rollouts
            .secrets
            .insert(kind, namespace, name, origin, secret_keys(object));
    }
}

pub fn vm_template(object: &Object) -> Option<VmTemplate> {
    let is_pool = object.is(kind::AZURE_MACHINE_POOL);
    if !is_pool && !object.is(kind::AZURE_MACHINE_TEMPLATE) {
        return None;
    }
    let spec: Value = object.spec();
    let vm = if is_pool {
        &spec["template"]
    } else {
        &spec["template"]["spec"]
    };
    Some(VmTemplate {
        id: object.identity(),
        guest: OsDisk::deserialize(&vm["osDisk"])
            .ok()
            .and_then(|disk| disk.guest()),
        size: filled_text(&vm["vmSize"]),
        image: image(&vm["image"]).unwrap_or(Image::Other),
        is_spot: vm["spotVMOptions"].is_object(),
        location: filled_text(&spec["location"]),
        surge: surge(&spec["strategy"]["rollingUpdate"]["maxSurge"]),
    })
}

fn image(image: &Value) -> Option<Image> {
    if image.is_null() {
        return Some(Image::Default);
    }
    if let Some(offer) = image.get("marketplace") {
        let text = |key: &str| filled_text(&offer[key]);
        return Some(Image::Marketplace {
            plan: Plan {
                publisher: text("publisher")?,
                offer: text("offer")?,
                sku: text("sku")?,
            },
            version: text("version")?,
            has_plan: offer["thirdPartyImage"] == true,
        });
    }
    let source = first_of(image, &["/computeGallery", "/sharedGallery"]);
    let text = |key: &str| filled_text(&source[key]);
    let gallery = text("gallery")?;
    let name = text("name")?;
    let version = text("version")?;
    let has_plan = source["plan"].is_object() || source["publisher"].is_string();
    Some(
        if source["subscriptionID"].is_string() && source["resourceGroup"].is_string() {
            Image::Gallery {
                subscription: text("subscriptionID")?,
                group: text("resourceGroup")?,
                gallery,
                name,
                version,
                has_plan,
            }
        } else {
            Image::Community {
                gallery,
                name,
                version,
                has_plan,
            }
        },
    )
}

fn ranges(holder: &Value) -> Vec<String> {
    items(&holder["cidrBlocks"])
        .filter_map(filled_text)
        .collect()
}

fn cluster(object: &Object) -> ClusterSpec {
    let spec: Value = object.spec();
    ClusterSpec {
        id: object.identity(),
        is_paused: spec["paused"] == true,
        endpoint_host: filled_text(&spec["controlPlaneEndpoint"]["host"]),
        pod_ranges: ranges(&spec["clusterNetwork"]["pods"]),
        control_plane: reference(&spec["controlPlaneRef"]),
        infra: reference(&spec["infrastructureRef"]),
    }
}

fn network(object: &Object) -> Network {
    let spec: Value = object.spec();
    let status: Value = object.status();
    let network = &spec["networkSpec"];
    let mut subnets: Vec<_> = items(&network["subnets"]).flat_map(ranges).collect();
    if network["subnets"].is_null() && network["vnet"].is_null() && spec["location"].is_string() {
        subnets.extend(DEFAULT_SUBNETS.map(str::to_owned));
    }
    let is_ready = status["ready"] == true || status["initialization"]["provisioned"] == true;
    // One API version has them in a map, and the next in a list.
    let in_map = status["failureDomains"]
        .as_object()
        .into_iter()
        .flat_map(|zones| zones.keys().cloned());
    let in_list = items(&status["failureDomains"]).filter_map(|zone| filled_text(&zone["name"]));
    Network {
        id: object.identity(),
        location: filled_text(&spec["location"]),
        subscription: filled_text(&spec["subscriptionID"]),
        environment: filled_text(&spec["azureEnvironment"]),
        subnets,
        zones: is_ready.then(|| in_map.chain(in_list).collect()),
        has_internal_balancer: network["apiServerLB"]["type"] == "Internal",
    }
}

fn secret_keys(object: &Object) -> SecretKeys {
    let mut keys = SecretKeys::default();
    let mut add = |key: &str, bytes: Option<Vec<u8>>| {
        let value = bytes
            .filter(|bytes| bytes.len() <= AZURE_LIMIT)
            .map(Payload::new);
        keys.0.insert(key.to_owned(), value);
    };
    for (key, text) in &object.data.others {
        add(
            key,
            text.as_ref()
                .and_then(|text| decode_base64(text.as_bytes())),
        );
    }
    for (key, text) in &object.string_data.others {
        // SOPS has encrypted such a value.
        add(
            key,
            text.clone()
                .filter(|text| !text.starts_with("ENC["))
                .map(String::into_bytes),
        );
    }
    // These two may hold a whole payload, of which a second copy is not worth keeping.
    for data in [&object.data, &object.string_data] {
        for (key, value) in [("value", &data.value), ("userData", &data.user_data)] {
            if value.is_some() {
                add(key, None);
            }
        }
    }
    keys
}
