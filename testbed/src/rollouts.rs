//! A sound cluster with its rollouts, and what a stand-in for Azure offers it.
//! The answers are put together from Azure's API specification. They were not captured.

use serde_json::{Value, json};

use crate::azure::{Answer, Seen};
use crate::{Namespace, manifest};

/// Each key is a short name of one object or one part of it. The value is merged in there.
const PLACES: [(&str, &str, &str, &str); 8] = [
    ("cluster", "Cluster", "demo", "/spec"),
    ("azureCluster", "AzureCluster", "demo", ""),
    (
        "controlPlane",
        "KubeadmControlPlane",
        "control-plane",
        "/spec",
    ),
    (
        "controlPlaneVm",
        "AzureMachineTemplate",
        "control-plane-vm",
        "/spec/template/spec",
    ),
    ("deployment", "MachineDeployment", "workers", "/spec"),
    (
        "machine",
        "MachineDeployment",
        "workers",
        "/spec/template/spec",
    ),
    (
        "config",
        "KubeadmConfigTemplate",
        "worker-config",
        "/spec/template/spec",
    ),
    (
        "vm",
        "AzureMachineTemplate",
        "worker-vm",
        "/spec/template/spec",
    ),
];

/// The objects of `tests/cases/rollouts/cluster.yaml`, with a merge patch for some of `PLACES`.
pub fn cluster_with(changes: &Value) -> Vec<Value> {
    let mut objects = manifest("tests/cases/rollouts/cluster.yaml");
    for (key, patch) in changes.as_object().into_iter().flatten() {
        let (_, kind, name, pointer) = PLACES
            .iter()
            .find(|place| place.0 == key)
            .expect("a known key");
        let is_it =
            |object: &&mut Value| object["kind"] == *kind && object["metadata"]["name"] == *name;
        let object = objects.iter_mut().find(is_it).expect("the object");
        json_patch::merge(object.pointer_mut(pointer).expect("the place"), patch);
    }
    objects
}

impl Namespace<'_> {
    /// Creates the objects of `cluster_with`.
    pub fn create_cluster(&self, changes: &Value) {
        for object in cluster_with(changes) {
            self.plane.create(&self.adopt(object));
        }
    }

    /// The object of `cluster_with` that has this name, for this namespace.
    pub fn changed(&self, name: &str, changes: &Value) -> Value {
        let is_it = |object: &Value| object["metadata"]["name"] == name;
        self.adopt(
            cluster_with(changes)
                .into_iter()
                .find(is_it)
                .expect("the object"),
        )
    }
}

fn size(name: &str, cores: &str) -> Value {
    json!({
        "resourceType": "virtualMachines",
        "name": name,
        "family": "standardDSv3Family",
        "locationInfo": [{"location": "WestUS2", "zones": ["1", "2"]}],
        "restrictions": [],
        "capabilities": [
            {"name": "vCPUs", "value": cores},
            {"name": "HyperVGenerations", "value": "V1,V2"},
            {"name": "CpuArchitectureType", "value": "x64"},
        ],
    })
}

/// Offers all that the sound cluster needs,
/// but for `changes`, which is a merge patch of the answers.
/// An answer that it removes is a 404. The workers' size is on the second page of the list.
pub fn offers(changes: &Value) -> impl Fn(&Seen) -> Answer + use<> {
    let usage = |name: &str| json!({"name": {"value": name}, "unit": "Count", "currentValue": 0, "limit": 100});
    let mut answers = json!({
        "size": size("Standard_D4s_v3", "4"),
        "family": usage("standardDSv3Family"),
        "location": usage("cores"),
        "spot": usage("lowPriorityCores"),
        "image": {"properties": {"hyperVGeneration": "V1", "architecture": "x64"}},
        "version": {"properties": {}},
        "terms": {"properties": {"accepted": true}},
    });
    if changes.is_object() {
        json_patch::merge(&mut answers, changes);
    }
    move |seen: &Seen| {
        let (path, query) = seen.path.split_once('?').expect("a query");
        let mut steps = path.rsplit('/');
        let answer = match (steps.next(), steps.next()) {
            (Some("skus"), _) if query.contains("page=2") => json!({"value": [answers["size"]]}),
            (Some("skus"), _) => json!({
                "value": [size("Standard_D2s_v3", "2")],
                "nextLink": format!("https://management.azure.com{}&page=2", seen.path),
            }),
            (Some("usages"), _) => {
                json!({"value": [answers["family"], answers["location"], answers["spot"]]})
            }
            (Some("versions"), _) => json!([{"name": "1.0.0"}]),
            (_, Some("versions")) if path.contains("/artifacttypes/") => answers["image"].clone(),
            (_, Some("versions")) => answers["version"].clone(),
            (_, Some("images")) => answers["image"].clone(),
            (_, Some("agreements")) => answers["terms"].clone(),
            _ => json!({"value": []}),
        };
        match answer {
            Value::Null => Answer::json(404, json!({"error": {"code": "NotFound"}})),
            answer => Answer::json(200, answer),
        }
    }
}
