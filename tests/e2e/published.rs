//! The files that install a published release.

use std::process::Command;

use bootcheck_testbed::process::{run, scratch, scratch_file};
use bootcheck_testbed::{manifest, repository, sha256, yaml_documents};
use serde_json::json;

use crate::chart::helm;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
fn flux_and_argo_cd_install_this_version_from_the_registry_with_values_that_the_chart_takes() {
    let manifests = scratch("").join("manifests");
    let mut stamp = Command::new(repository("scripts/stamp.sh"));
    stamp.env("BOOTCHECK_REGISTRY", "registry.test/team");
    stamp.env("BOOTCHECK_DOWNLOADS", "https://files.test");
    run(stamp.arg(&manifests), "").succeeded();
    let flux = manifest(&format!("{}/gitops/flux.yaml", manifests.display()));
    let argo = manifest(&format!("{}/gitops/argocd.yaml", manifests.display()));
    let source = &argo[1]["spec"]["source"];
    let chart = "oci://registry.test/team/charts/bootcheck";
    assert_eq!(flux[0]["spec"]["url"], chart);
    assert_eq!(flux[0]["spec"]["ref"]["tag"], VERSION);
    assert_eq!(source["repoURL"], "registry.test/team/charts");
    assert_eq!(source["targetRevision"], VERSION);

    let folder = manifests.join("chart");
    let none = json!({});
    for values in [
        &flux[1]["spec"]["values"],
        &source["helm"]["valuesObject"],
        &none,
    ] {
        let values = scratch_file("values.json", values.to_string());
        let args = [
            "template",
            "bootcheck",
            "--kube-version=1.34.0",
            "-f",
            &values,
        ];
        let rendered = helm(&[&args[..], &[folder.to_str().unwrap()]].concat());
        let objects = yaml_documents(rendered.succeeded());
        let webhook = objects
            .iter()
            .find(|it| it["kind"] == "Deployment")
            .unwrap();
        assert_eq!(
            webhook["spec"]["template"]["spec"]["containers"][0]["image"],
            format!("registry.test/team/bootcheck:{VERSION}")
        );
        let for_doctor = json!({
            "bootcheck.dev/chart": chart,
            "bootcheck.dev/chart-version": VERSION,
            "bootcheck.dev/gate-namespaces": "",
            "bootcheck.dev/azure-template": "https://files.test/bootcheck-azure-identity.json",
        });
        assert_eq!(webhook["metadata"]["annotations"], for_doctor);
    }
}

#[test]
fn the_krew_manifest_has_each_archive_with_its_checksum() {
    let folder = scratch("");
    let platforms = [("darwin", "arm64"), ("linux", "amd64")];
    for (os, arch) in platforms {
        let archive = format!("bootcheck-1.2.3-{os}-{arch}.tar.gz");
        std::fs::write(folder.join(archive), os).unwrap();
    }
    let mut krew = Command::new(repository("scripts/krew.sh"));
    let printed = run(krew.arg(&folder).args(["1.2.3", "https://files.test"]), "");
    let spec = yaml_documents(printed.succeeded()).remove(0)["spec"].take();
    let expected = platforms.map(|(os, arch)| {
        let name = format!("bootcheck-1.2.3-{os}-{arch}");
        let files =
            ["bootcheck", "LICENSE"].map(|it| json!({"from": format!("{name}/{it}"), "to": "."}));
        json!({
            "selector": {"matchLabels": {"os": os, "arch": arch}},
            "uri": format!("https://files.test/{name}.tar.gz"),
            "sha256": sha256(os),
            "files": files,
            "bin": "bootcheck",
        })
    });
    assert_eq!(spec["version"], "v1.2.3");
    assert_eq!(spec["platforms"], json!(expected));
}

#[test]
fn the_azure_template_grants_what_the_role_does() {
    let role = manifest("manifests/azure/role.json").remove(0);
    let template = manifest("manifests/azure/identity.json").remove(0);
    let granted = &template["resources"][1]["properties"]["permissions"];
    assert_eq!(*granted, json!([{"actions": role["Actions"]}]));
}
