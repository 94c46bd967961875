//! Small CRDs that take any fields, or the real ones from the folder in `BOOTCHECK_TEST_CRDS`.

use serde_json::{Value, json};

const KINDS: [(&str, &[&str], &[&str]); 9] = [
    (
        "cluster.x-k8s.io",
        &["v1beta2", "v1beta1"],
        &[
            "Cluster",
            "ClusterClass",
            "Machine",
            "MachinePool",
            "MachineSet",
            "MachineDeployment",
        ],
    ),
    (
        "bootstrap.cluster.x-k8s.io",
        &["v1beta2", "v1beta1"],
        &["KubeadmConfig", "KubeadmConfigTemplate"],
    ),
    (
        "bootstrap.cluster.x-k8s.io",
        &["v1beta1"],
        &[
            "RKE2Config",
            "KThreesConfig",
            "K0sWorkerConfig",
            "CK8sConfig",
            "MicroK8sConfig",
        ],
    ),
    (
        "bootstrap.cluster.x-k8s.io",
        &["v1alpha3"],
        &["TalosConfig"],
    ),
    (
        "controlplane.cluster.x-k8s.io",
        &["v1beta2", "v1beta1"],
        &["KubeadmControlPlane"],
    ),
    (
        "infrastructure.cluster.x-k8s.io",
        &["v1beta1"],
        &[
            "AzureCluster",
            "AzureClusterIdentity",
            "AzureMachine",
            "AzureMachinePool",
            "AzureMachinePoolMachine",
            "AzureMachineTemplate",
        ],
    ),
    (
        "machine.openshift.io",
        &["v1beta1"],
        &["Machine", "MachineSet"],
    ),
    (
        "compute.azure.com",
        &["v1api20220301"],
        &["VirtualMachine", "VirtualMachineScaleSet"],
    ),
    ("openreports.io", &["v1alpha1"], &["Report"]),
];

pub fn all() -> Vec<Value> {
    let mut crds = real();
    for (group, versions, kinds) in KINDS {
        for small in kinds.iter().map(|kind| small(group, versions, kind)) {
            if !crds
                .iter()
                .any(|crd| crd["metadata"]["name"] == small["metadata"]["name"])
            {
                crds.push(small);
            }
        }
    }
    crds
}

fn real() -> Vec<Value> {
    let Some(folder) = std::env::var_os("BOOTCHECK_TEST_CRDS") else {
        return Vec::new();
    };
    let paths = std::fs::read_dir(folder)
        .expect("BOOTCHECK_TEST_CRDS is a folder")
        .map(|entry| entry.expect("an entry").path());
    let files = paths.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "yaml")
    });
    let crds: Vec<_> = files
        .flat_map(|path| crate::yaml_documents(&std::fs::read_to_string(path).expect("a CRD")))
        .collect();
    assert!(!crds.is_empty(), "BOOTCHECK_TEST_CRDS holds no CRDs");
    crds
}

pub fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if singular.ends_with('s') => format!("{singular}es"),
        None => format!("{singular}s"),
    }
}

pub fn small(group: &str, versions: &[&str], kind: &str) -> Value {
    let plural = plural(kind);
    let version = |name: &&str| {
        json!({
            "name": name, "served": true, "storage": *name == versions[0], "subresources": {"status": {}},
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        })
    };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions.iter().map(version).collect::<Vec<_>>()},
    })
}
