//! `doctor` ends with what is protected, and the commands that it prints close the gaps.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bootcheck_testbed::process::{isolated, program, run, scratch, tool};
use bootcheck_testbed::servers::wait_for_rules;
use bootcheck_testbed::{ControlPlane, Namespace, Output, crds, eventually, repository};
use serde_json::{Value, json};

use crate::assert_says;
use crate::chart::Release;
use crate::injection::{controller, prepare, wait_for_injection};

const OPERATOR: &str = "azure-infrastructure-system";
/// A stand-in that keeps its arguments, and prints what the template gives.
const AZ: &str = r#"#!/bin/sh
echo "$@" > "$0.args"
echo '{"monitor": {"azure": {"clientID": "client", "tenantID": "tenant", "cloud": "public"}}}'
"#;

fn doctor(plane: &ControlPlane, format: &str) -> Output {
    let args = ["doctor", "-o", format, "--kubeconfig"];
    let mut command = program("bootcheck");
    run(command.args(args).arg(&plane.admin_kubeconfig), "")
}

pub fn area(plane: &ControlPlane, name: &str) -> Value {
    let report = doctor(plane, "json").json();
    let mut areas = report["protection"].as_array().unwrap().iter();
    areas.find(|area| area["name"] == name).unwrap().clone()
}

/// Runs the command that doctor prints for a gap, in a shell that has no kubeconfig of its own.
fn try_to_close(plane: &ControlPlane, name: &str, tools: &Path) -> Output {
    let gap = area(plane, name);
    assert_eq!(gap["protected"], false, "{gap}");
    // With no kubelet, no pod would ever be ready.
    let command = gap["command"].as_str().unwrap().replace(" --wait", "");
    let mut shell = isolated(Path::new("/bin/sh"));
    shell.args(["-c", &command]).env("PATH", tools);
    run(shell.current_dir(repository("")), "")
}

fn close(plane: &ControlPlane, name: &str, tools: &Path) {
    try_to_close(plane, name, tools).succeeded();
}

/// A folder to serve as the whole PATH.
fn helm_and_kubectl() -> PathBuf {
    let tools = scratch("");
    for name in ["helm", "kubectl"] {
        std::os::unix::fs::symlink(tool(name), tools.join(name)).unwrap();
    }
    tools
}

#[test]
fn each_gap_is_closed_by_the_command_that_doctor_prints() {
    let plane = ControlPlane::start(|_| true);
    let tools = helm_and_kubectl();
    std::fs::write(tools.join("az"), AZ).unwrap();
    std::fs::set_permissions(tools.join("az"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_says(&area(&plane, "data")["command"], "helm install bootcheck ");

    let namespace = Namespace::on(&plane, "workloads");
    prepare(&plane, OPERATOR);
    let old_pod = plane.create(&controller(OPERATOR));
    let values = json!({"mode": "warn", "guestRules": "warn", "warnOnly": ["near-limit"], "monitor": {"enabled": false}});
    let release = Release::install(&plane, "chart", values);
    assert_says(&area(&plane, "data")["message"], "See `webhook` above.");
    let webhook = release.run_webhook();
    wait_for_rules(&namespace);
    let alerts = area(&plane, "alerts");
    assert_eq!(alerts["protected"], Value::Null);
    assert_says(&alerts["message"], "has no Prometheus Operator");
    let of_operator = ["PrometheusRule", "PodMonitor"];
    plane
        .install_crds(&of_operator.map(|kind| crds::small("monitoring.coreos.com", &["v1"], kind)));
    let text = doctor(&plane, "text").stdout;
    assert!(
        text.contains("\nNot protected\n") && !text.contains("\nProtected\n"),
        "{text}"
    );

    close(&plane, "data", &tools);
    close(&plane, "config", &tools);
    close(&plane, "joins", &tools);
    close(&plane, "alerts", &tools);
    close(&plane, "requests", &tools);
    drop(webhook);
    let _webhook = release.run_webhook();
    let _monitor = release.run_monitor();
    wait_for_injection(&plane, OPERATOR);
    eventually("the monitor to lead", || {
        (area(&plane, "joins")["protected"] == true).then_some(())
    });

    close(&plane, "requests", &tools);
    let restarted = plane.kubectl(&["get", "deployments", "-n", OPERATOR, "-ojson"], "");
    assert_says(restarted.succeeded(), "kubectl.kubernetes.io/restartedAt");
    plane.delete(&old_pod);
    plane.create(&controller(OPERATOR));

    std::fs::rename(tools.join("az"), tools.join("hidden")).unwrap();
    assert_ne!(try_to_close(&plane, "azure", &tools).status, 0);
    std::fs::rename(tools.join("hidden"), tools.join("az")).unwrap();
    close(&plane, "azure", &tools);
    let asked = std::fs::read_to_string(tools.join("az.args")).unwrap();
    for expected in [
        &format!("--subscription {}", bootcheck_testbed::azure::SUBSCRIPTION),
        "--template-file manifests/azure/identity.json",
        "-p issuer=https://testbed subject=system:serviceaccount:bootcheck-system:bootcheck-monitor",
    ] {
        assert_says(&asked, expected);
    }
    let done = doctor(&plane, "text");
    let (_, summary) = done.succeeded().split_once("\nProtected\n").unwrap();
    assert!(summary.lines().count() == 6, "{done:?}");
    assert_says(summary, "These are only warnings: near-limit.");

    let unbind = ["delete", "clusterrolebinding", "bootcheck"];
    plane.kubectl(&unbind, "").succeeded();
    eventually("the role to go", || {
        (area(&plane, "data")["protected"] == false).then_some(())
    });
    close(&plane, "data", &tools);
    eventually("the role to come back", || {
        (area(&plane, "data")["protected"] == true).then_some(())
    });

    for (kind, name, gap) in [
        ("validatingwebhookconfiguration", "bootcheck", "data"),
        ("crd", "-lapp.kubernetes.io/name=bootcheck", "joins"),
    ] {
        plane.kubectl(&["delete", kind, name], "").succeeded();
        eventually("the gap", || {
            (area(&plane, gap)["protected"] == false).then_some(())
        });
        assert_says(&area(&plane, gap)["command"], "helm upgrade bootcheck ");
        close(&plane, gap, &tools);
        eventually("the gap to close", || {
            (area(&plane, gap)["protected"] == true).then_some(())
        });
    }

    let lower = [
        "upgrade",
        "bootcheck",
        "chart",
        "--reuse-values",
        "--set=warnOnly={truncated}",
    ];
    release.helm(&lower).succeeded();
    assert_eq!(area(&plane, "data")["protected"], false);
}

#[test]
fn turning_the_gate_on_keeps_the_controllers_in_the_values_and_each_gets_its_restart() {
    let plane = ControlPlane::start(|_| false);
    for namespace in [OPERATOR, "capz-system"] {
        prepare(&plane, namespace);
        plane.create(&controller(namespace));
    }
    let first = json!({"namespace": OPERATOR, "container": "manager"});
    let release = Release::install(&plane, "chart", json!({"gate": {"controllers": [first]}}));
    // Adding the other one with `--set` would replace the list.
    let gap = area(&plane, "requests");
    assert_eq!(gap["protected"], false);
    assert_eq!(gap["command"], Value::Null);

    let both = json!([first, {"namespace": "capz-system"}]);
    let set = format!("--set-json=gate.controllers={both}");
    let upgrade = ["upgrade", "bootcheck", "chart", "--reuse-values", &set];
    release.helm(&upgrade).succeeded();
    close(&plane, "requests", &helm_and_kubectl());
    let values = release
        .helm(&["get", "values", "bootcheck", "-ojson"])
        .json();
    assert_eq!(
        values["gate"],
        json!({"enabled": true, "controllers": both})
    );

    let _webhook = release.run_webhook();
    for namespace in [OPERATOR, "capz-system"] {
        wait_for_injection(&plane, namespace);
        let restart = format!("kubectl rollout restart deployment -n {namespace} controller");
        assert_says(doctor(&plane, "text").stdout, &restart);
    }
}

#[test]
fn a_gate_that_was_patched_in_by_hand_protects_only_while_it_runs() {
    let plane = ControlPlane::start(|_| false);
    prepare(&plane, OPERATOR);
    let mut pod = controller(OPERATOR);
    let security = pod["spec"]["containers"][0]["securityContext"].clone();
    pod["spec"]["initContainers"] = json!([
        {"name": "bootcheck-gate", "image": "gate", "restartPolicy": "Always", "securityContext": security},
    ]);
    let pod = plane.create(&pod);
    let _release = Release::install(&plane, "chart", json!({}));
    assert_eq!(area(&plane, "requests")["protected"], true);

    let stopped =
        json!({"name": "bootcheck-gate", "state": {"waiting": {"reason": "CrashLoopBackOff"}}});
    plane.set_status(&pod, json!({"initContainerStatuses": [stopped]}));
    assert_eq!(area(&plane, "requests")["protected"], false);
    assert_says(
        doctor(&plane, "text").stdout,
        "does not run (CrashLoopBackOff)",
    );
}

#[test]
fn a_controller_without_the_gate_is_named_to_a_user_who_may_not_read_deployments() {
    let plane = ControlPlane::start(|_| false);
    prepare(&plane, OPERATOR);
    plane.create(&controller(OPERATOR));
    let release = Release::install(&plane, "chart", json!({}));
    for step in [
        "create serviceaccount viewer",
        "create clusterrole viewer --verb=get,list --resource=pods,validatingwebhookconfigurations,mutatingwebhookconfigurations",
        "create clusterrolebinding viewer --clusterrole=viewer --serviceaccount=default:viewer",
    ] {
        let args: Vec<_> = step.split(' ').collect();
        plane.kubectl(&args, "").succeeded();
    }
    let viewer = plane.kubeconfig_with(&plane.token("default", "viewer"), plane.port);
    let ask = ["auth", "can-i", "list", "pods", "--kubeconfig", &viewer];
    eventually("the viewer's role", || {
        (plane.kubectl(&ask, "").status == 0).then_some(())
    });
    let (_, checks) = release.doctor_as(&viewer, &[]);
    assert_says(checks.join("\n"), &format!("warn gate {OPERATOR}/"));
}
