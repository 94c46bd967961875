//! What the guest does with a whole payload.

use bootcheck::payload::Guest;
use bootcheck_testbed::Fixture;
use serde_json::json;

use crate::{bootcheck, check, only_result, summary};

#[test]
fn a_finding_names_the_field_and_quotes_nothing_of_it() {
    for (name, field, text) in [
        (
            "doomed/kubeadm-unreached/shell-exec-bash",
            "preKubeadmCommands[1]",
            "exec bash",
        ),
        (
            "doomed/file-unwritable/files-parent-of-config",
            "files[0]",
            "x=1",
        ),
        (
            "doomed/content-swallowed/render-endraw-ends-last-file",
            "files[0]",
            "crictl",
        ),
        (
            "doomed/kubeadm-config-invalid/kubeadm-token-short",
            "joinConfiguration.discovery.bootstrapToken.token",
            "0123456789abcde",
        ),
        (
            "doomed/flag-invalid/kubelet-label-bad-key",
            "joinConfiguration.nodeRegistration.kubeletExtraArgs",
            "pool:gpu",
        ),
    ] {
        let result = check(Fixture::guest_case(name).manifest());
        assert_eq!(result["findings"][0]["field"], field);
        assert!(
            result["findings"][0]["message"]
                .as_str()
                .unwrap()
                .contains(field)
                && !result.to_string().contains(text)
        );
    }
    // A control plane's certificates come before its declared files.
    let fixture = Fixture::guest_case("sound/apiserver-cloud-provider-1-32");
    let broken = fixture.text().replace(
        "azure.json\n    owner: root:root",
        "azure.json\n    owner: 1000",
    );
    assert_eq!(
        check(fixture.with_payload(broken).manifest())["findings"][0]["field"],
        "files[0]"
    );
}

#[test]
fn kubeadm_s_certificates_and_keys_must_load() {
    let fixture = Fixture::guest_case("sound/apiserver-cloud-provider-1-32");
    let text = fixture.text();
    let without_lines = |file: &str, lines: std::ops::Range<usize>| {
        let (before, after) = text.split_at(text.find(&format!("pki/{file}\n")).unwrap());
        let end = after
            .lines()
            .position(|line| line.contains("-----END"))
            .unwrap();
        let kept = after
            .split_inclusive('\n')
            .enumerate()
            .filter(|(at, _)| !end.checked_sub(*at).is_some_and(|it| lines.contains(&it)));
        summary(&check(
            fixture
                .with_payload(before.to_owned() + &kept.map(|it| it.1).collect::<String>())
                .manifest(),
        ))
    };
    for file in ["ca.key", "etcd/ca.crt", "etcd/ca.key", "sa.key"] {
        assert_eq!(without_lines(file, 0..3), "error pem-cut", "{file}");
    }
    assert_eq!(without_lines("ca.crt", 3..5), "error pem-cut");
    assert_eq!(without_lines("sa.pub", 0..3), "warning pem-cut");
}

#[test]
fn a_node_that_joined_with_these_bytes_disproves_a_rule() {
    let mut fixture = Fixture::guest_case("doomed/kubeadm-unreached/shell-apostrophe");
    fixture.machine["status"] = json!({"nodeRef": {"name": "node"}});
    let result = check(fixture.manifest());
    assert_eq!(summary(&result), "warning kubeadm-unreached");
    assert!(
        result["findings"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("Its node has joined all the same.")
    );
}

#[test]
fn a_guest_rule_makes_no_other_error_certain_when_the_guest_is_unknown() {
    assert_eq!(
        summary(&check("#cloud-config\nruncmd:\n- a\n\t\n- b\n")),
        "error yaml-unloadable, warning syntax-invalid"
    );
    assert_eq!(
        summary(&check("#cloud-config\nruncmd: [a?]\n")),
        "warning yaml-unloadable"
    );
}

#[test]
fn the_flags_ask_for_another_version_lower_a_code_and_fail_on_a_warning() {
    let run = |name: &str, args: &[&str]| {
        let output = bootcheck(
            &[&["check", "-o", "json", "-"], args].concat(),
            Fixture::guest_case(name).manifest(),
        );
        (summary(&only_result(&output)), output.status)
    };
    let sound = "sound/kubelet-acr-flag-1-29";
    assert_eq!(run(sound, &["--fail-on", "warning"]), (String::new(), 0));
    assert_eq!(
        run(sound, &["--kubernetes-version", "1.30"]),
        ("error flag-removed".into(), 1)
    );
    let lowered = [
        "--kubernetes-version",
        "v1.30.3",
        "--warn-only",
        "empty,flag-removed",
    ];
    assert_eq!(run(sound, &lowered), ("warning flag-removed".into(), 0));
    assert_eq!(
        run(
            "doubtful/kubeadm-unreached/shell-reboot",
            &["--fail-on", "warning"]
        ),
        ("warning kubeadm-unreached".into(), 1)
    );
    for (flag, hint) in [
        ("--warn-only=flag-remove", "bootcheck explain"),
        ("--kubernetes-version=latest", "such as 1.34"),
    ] {
        let output = bootcheck(&["check", flag, "-"], "");
        assert!(
            output.status == 2 && output.stderr.contains(hint),
            "{output:?}"
        );
    }
}

#[test]
fn a_template_is_judged_for_each_deployment_that_uses_it_and_a_variable_is_no_fault() {
    let deployment = |name: &str, version: &str| {
        let spec = json!({"version": version, "bootstrap": {"configRef": {"kind": "KubeadmConfigTemplate", "name": "t"}}});
        json!({"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "MachineDeployment", "metadata": {"name": name}, "spec": {"template": {"spec": spec}}})
    };
    let flags =
        json!({"azure-container-registry-config": "/a", "node-labels": "pool=${POOL},a=${A:=b}"});
    let spec = json!({"joinConfiguration": {"nodeRegistration": {"name": "${NAME}", "kubeletExtraArgs": flags}}});
    let template = json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta1", "kind": "KubeadmConfigTemplate", "metadata": {"name": "t"}, "spec": {"template": {"spec": spec}}});
    let found = |versions: [&str; 2]| {
        summary(&check(
            json!([
                deployment("a", versions[0]),
                template,
                deployment("b", versions[1])
            ])
            .to_string(),
        ))
    };
    assert_eq!(found(["v1.29.4", "v1.28.0"]), "");
    assert_eq!(
        found(["v1.29.4", "${KUBERNETES_VERSION}"]),
        "warning flag-removed"
    );
    assert_eq!(found(["v1.30.3", "v1.29.4"]), "error flag-removed");
}

#[test]
fn a_variable_in_an_additional_config_may_stand_for_anything() {
    let additional =
        "systemd:\n  units:\n  - name: ${UNIT}\n    dropins: ${DROP_INS}\npasswd: ${USERS}\n";
    let spec = json!({"format": "ignition", "ignition": {"containerLinuxConfig": {"additionalConfig": additional}}});
    let config = json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta1", "kind": "KubeadmConfig", "spec": spec});
    assert_eq!(summary(&check(config.to_string())), "");
}

#[test]
fn long_scripts_do_not_hide_a_fault_of_a_later_part() {
    let script = format!(
        "--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n# {}\n",
        "a".repeat(950_000)
    );
    let broken = "--B\nContent-Type: text/cloud-config\n\nruncmd: [a\n--B--\n";
    let payload = crate::gzip(format!(
        "Content-Type: multipart/mixed; boundary=B\nMIME-Version: 1.0\n\n{script}{broken}"
    ));
    assert!(crate::judged(payload, Guest::Linux).starts_with("error "));
}

#[test]
fn an_unknown_name_from_a_file_is_not_shown_since_the_file_may_be_a_secret_s() {
    let environment = "KUBELET_EXTRA_ARGS=--node-labels=hunterlabel=/x --hunterflag";
    let spec = serde_json::json!({
        "joinConfiguration": {"patches": {"directory": "/etc/p"}},
        "files": [
            {"path": "/etc/default/kubelet", "content": environment},
            {"path": "/etc/p/kubeletconfiguration.yaml", "content": "featureGates: {hunterGate: true}"},
        ],
    });
    let config = serde_json::json!({
        "apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2",
        "kind": "KubeadmConfig",
        "metadata": {"name": "a"},
        "spec": spec,
    });
    let args = ["check", "--kubernetes-version=1.34", "-"];
    let output = crate::bootcheck(&args, config.to_string()).stdout;
    assert_eq!(output.matches("[flag-invalid]").count(), 2, "{output}");
    assert!(
        output.contains("[feature-gate-invalid]") && !output.contains("hunter"),
        "{output}"
    );
}
