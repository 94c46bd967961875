//! Kubeadm configs judged before any payload exists.

use bootcheck_testbed::Fixture;
use serde_json::{Value, json};

use crate::{bootcheck, check, summary};

const GENERATED: &str = r#"apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: demo}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: demo}
spec:
  kubeadmConfigSpec:
    files:
    - path: /opt/count.sh
      content: |
        #!/bin/bash
        disks=(/dev/sd?)
        echo "${#disks[@]}"
    preKubeadmCommands:
    - echo fine
    - ctr images ls --format '{{.Name}}'
    - echo {{ ds.meta_data["local_hostname"] }}
    users:
    - name: ops
      gecos: "Team: Operations"
"#;

#[test]
fn each_faulty_field_is_named_with_its_file_line_and_fix() {
    let result = check(GENERATED);
    let found: Vec<_> = result["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| {
            let field = crate::field_in(finding["message"].as_str().unwrap());
            (
                field.trim_start_matches("spec.kubeadmConfigSpec."),
                finding["code"].as_str().unwrap(),
                finding["location"]["line"].as_u64().unwrap(),
            )
        })
        .collect();
    assert_eq!(
        found,
        [
            ("files[0].content", "template-invalid", 15),
            ("preKubeadmCommands[1]", "template-invalid", 18),
            ("preKubeadmCommands[2]", "template-invalid", 19),
            ("users[0]", "syntax-invalid", 21),
        ]
    );
    assert!(
        result["findings"][0]["remedy"]
            .as_str()
            .unwrap()
            .contains("{{ '{{.Name}}' }}")
    );
    assert!(
        result["findings"][2]["remedy"]
            .as_str()
            .unwrap()
            .contains("single quotes")
    );
}

#[test]
fn sarif_has_the_rule_the_level_and_the_place() {
    let file = bootcheck_testbed::process::scratch_file("my cluster.yaml", GENERATED);
    let output = bootcheck(&["check", "-o", "sarif", &file], "");
    let log = output.json();
    let status = output.status;
    let run = &log["runs"][0];
    let result = &log["runs"][0]["results"][1];
    assert_eq!(
        (
            status,
            &log["version"],
            &run["tool"]["driver"]["rules"][0]["id"]
        ),
        (1, &json!("2.1.0"), &json!("template-invalid"))
    );
    assert_eq!(
        (&result["ruleId"], &result["level"]),
        (&json!("template-invalid"), &json!("error"))
    );
    let place = json!({"artifactLocation": {"uri": format!("file://{}", file.replace(' ', "%20"))}, "region": {"startLine": 18}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn a_config_predicts_what_the_real_controller_rendered_from_it() {
    for (file, expected) in [
        ("broken/go-template", "error template-invalid"),
        ("broken/bash-length", "error template-invalid"),
        ("broken/leading-indent", "error syntax-invalid"),
        ("broken/control-char", "error syntax-invalid"),
        ("broken/encoded-file", "error file-corrupt"),
        ("broken/oversized", "error too-large"),
        ("sound/linux-near-limit", "warning near-limit"),
        ("sound/linux-every-field", ""),
        ("sound/linux-init", ""),
        ("sound/windows-worker", ""),
        ("sound/flatcar-worker", ""),
    ] {
        assert_eq!(
            summary(&check(Fixture::load(file).config.to_string())),
            expected,
            "{file}"
        );
    }
}

#[test]
fn what_is_not_for_jinja_or_not_for_azure_or_not_filled_in_draws_nothing() {
    let template = |spec: Value| {
        json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfigTemplate", "metadata": {"name": "a"}, "spec": {"template": {"spec": spec}}}).to_string()
    };
    assert_eq!(
        summary(&check(template(
            json!({"format": "ignition", "preKubeadmCommands": ["{{.Name}}"]})
        ))),
        ""
    );
    assert_eq!(
        summary(&check(template(
            json!({"files": [{"path": "/a", "encoding": "base64", "content": "${CA_B64}"}]})
        ))),
        ""
    );
    let on_aws = GENERATED.replace(
        "spec:\n",
        "spec:\n  machineTemplate: {infrastructureRef: {kind: AWSMachineTemplate, name: a}}\n",
    );
    assert!(
        bootcheck(&["check"], on_aws)
            .stderr
            .contains("nothing to check")
    );
}

#[test]
fn a_costly_file_hides_no_fault_and_what_is_not_rendered_is_said() {
    let content = bootcheck_testbed::to_base64(crate::gzip("a line\n".repeat(75_000)));
    let flags = json!([{"name": "azure-container-registry-config", "value": "/a"}]);
    let config = json!({
        "files": [{"path": "/a", "encoding": "gzip+base64", "content": content}],
        "joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": flags}},
    });
    let control_plane = |config: serde_json::Value| {
        let spec = json!({"version": "v1.34.0", "kubeadmConfigSpec": config});
        json!({"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "KubeadmControlPlane", "metadata": {"name": "a"}, "spec": spec}).to_string()
    };
    assert_eq!(summary(&check(control_plane(config))), "error flag-removed");
    assert_eq!(
        summary(&check(control_plane(
            json!({"preKubeadmCommands": ["echo {{ 'x' * 9 }}"]})
        ))),
        "warning unverified"
    );
}
