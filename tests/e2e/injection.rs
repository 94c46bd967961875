//! The gate is added to the controllers' Pods, and `doctor` says whether it is.

use std::process::Command;

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::client::Client;
use bootcheck_testbed::pki::CA;
use bootcheck_testbed::process::free_port;
use bootcheck_testbed::servers::{Gate, Server, put_with};
use bootcheck_testbed::{Account, ControlPlane, Namespace, eventually, manifest, proxies};
use serde_json::{Value, json};

use crate::chart::{Release, restrict};
use crate::{assert_gate_refused, assert_says, worker};

const OPERATOR: &str = "azure-infrastructure-system";
const OPENSHIFT: &str = "openshift-machine-api";

/// As CAPZ's and OpenShift's own manifests have it, as far as the gate cares.
pub fn controller(namespace: &str) -> Value {
    let (labels, name, account, token) = if namespace == OPENSHIFT {
        (
            json!({"api": "clusterapi", "k8s-app": "controller"}),
            "machine-controller",
            "machine-api-controllers",
            "openshift/serviceaccount",
        )
    } else {
        (
            json!({"control-plane": "capz-controller-manager"}),
            "manager",
            "capz-manager",
            "azure/tokens",
        )
    };
    let container = json!({
        "name": name, "image": "controller", "env": [{"name": "AZURE_CLIENT_ID", "value": "client"}],
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "azure-token", "mountPath": format!("/var/run/secrets/{token}")}],
    });
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "controller-", "namespace": namespace, "labels": labels}, "spec": {
        "serviceAccountName": account, "containers": [container], "volumes": [{"name": "azure-token", "emptyDir": {}}],
        "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
    }})
}

pub fn prepare(plane: &ControlPlane, namespace: &str) {
    Namespace::without_cluster(plane, namespace);
    restrict(plane, namespace);
    let pod = controller(namespace);
    let metadata = |name: &Value| json!({"name": name, "namespace": namespace});
    plane.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata(&pod["spec"]["serviceAccountName"])}));
    let template = json!({"metadata": {"labels": pod["metadata"]["labels"]}, "spec": pod["spec"]});
    let spec =
        json!({"selector": {"matchLabels": pod["metadata"]["labels"]}, "template": template});
    plane.create(&json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata(&json!("controller")), "spec": spec}));
}

fn gate_of(pod: &Value) -> &Value {
    &pod["spec"]["initContainers"][0]
}

pub fn wait_for_injection(plane: &ControlPlane, namespace: &str) {
    eventually("the rules", || {
        gate_of(
            &plane
                .try_create(&controller(namespace), "?dryRun=All")
                .json(),
        )
        .is_object()
        .then_some(())
    });
}

/// The last one of that name, which is the one that counts.
fn variable(container: &Value, name: &str) -> Value {
    let entry = container["env"]
        .as_array()
        .unwrap()
        .iter()
        .rfind(|it| it["name"] == name);
    entry.map_or(Value::Null, |entry| {
        entry.get("value").unwrap_or(&entry["valueFrom"]).clone()
    })
}

#[test]
fn each_controller_s_pod_gets_a_valid_gate_and_no_other_pod_is_seen() {
    let plane = ControlPlane::start(|_| false);
    ["capz-system", OPERATOR, OPENSHIFT, "unnamed"]
        .into_iter()
        .for_each(|namespace| prepare(&plane, namespace));
    let controllers = json!([{"namespace": "capz-system"}, {"namespace": OPERATOR, "pullSecrets": [{"name": "registry"}]}, {"namespace": OPENSHIFT}]);
    let release = Release::install(
        &plane,
        "chart",
        json!({"mode": "warn", "warnOnly": ["truncated"], "gate": {"enabled": true, "controllers": controllers}}),
    );
    let webhook = release.run_webhook();
    wait_for_injection(&plane, OPENSHIFT);

    for namespace in ["capz-system", OPERATOR, OPENSHIFT] {
        let pod = plane.create(&controller(namespace));
        let gate = gate_of(&pod);
        let manager = &pod["spec"]["containers"][0];
        assert_eq!(
            (&gate["restartPolicy"], variable(manager, "HTTPS_PROXY")),
            (&json!("Always"), json!("http://127.0.0.1:3129"))
        );
        assert_eq!(
            variable(manager, "SSL_CERT_DIR"),
            "/etc/bootcheck:/etc/ssl/certs:/etc/pki/tls/certs"
        );
        assert_eq!(
            pod["metadata"]["annotations"]["azure.workload.identity/skip-containers"],
            "bootcheck-gate"
        );
        assert_eq!(
            pod["spec"]["imagePullSecrets"][0]["name"] == "registry",
            namespace == OPERATOR
        );
        let gate = gate.to_string();
        let manager = manager.to_string();
        assert!(
            [
                "--mode=warn",
                "--warn-only=truncated",
                "kubernetes.io/serviceaccount"
            ]
            .iter()
            .all(|it| gate.contains(it)),
            "{gate}"
        );
        assert!(
            !["azure-token", "AZURE_", "runAsUser"]
                .iter()
                .any(|it| gate.contains(it))
                && !manager.contains("bootcheck-state")
        );

        // As when another webhook has all of them called again.
        let mut again = controller(namespace);
        again["spec"] = pod["spec"].clone();
        assert_eq!(plane.create(&again)["spec"], pod["spec"]);
    }
    let mut unlabelled = controller("capz-system");
    let mut by_hand = controller("capz-system");
    unlabelled["metadata"]["labels"] = json!({"control-plane": "controller-manager"});
    let patch = manifest("manifests/gate/patch.yaml").remove(0)["spec"]["template"]["spec"].take();
    by_hand["spec"]["initContainers"] = patch["initContainers"].clone();
    by_hand["spec"]["volumes"]
        .as_array_mut()
        .unwrap()
        .extend(patch["volumes"].as_array().unwrap().clone());
    for pod in [unlabelled, by_hand, controller("unnamed")] {
        assert_eq!(
            variable(&plane.create(&pod)["spec"]["containers"][0], "HTTPS_PROXY"),
            Value::Null
        );
    }
    assert_eq!(
        ["added", ""].map(|result| webhook.metric("injections_total", result)),
        [3.0, 3.0]
    );

    let mut indirect = controller("capz-system");
    let from_secret = json!({"secretKeyRef": {"name": "proxy", "key": "exceptions"}});
    indirect["spec"]["containers"][0]["envFrom"] = json!([{"secretRef": {"name": "settings"}}]);
    indirect["spec"]["containers"][0]["env"] =
        json!([{"name": "NO_PROXY", "valueFrom": from_secret}]);
    let pod = plane.create(&indirect);
    let gate = gate_of(&pod);
    let manager = &pod["spec"]["containers"][0];
    assert_eq!(
        variable(gate, "HTTPS_PROXY"),
        json!({"secretKeyRef": {"name": "settings", "key": "HTTPS_PROXY", "optional": true}})
    );
    assert_eq!(
        (
            &gate["envFrom"],
            variable(gate, "NO_PROXY"),
            variable(manager, "BOOTCHECK_NO_PROXY")
        ),
        (&Value::Null, from_secret.clone(), from_secret)
    );
    // That list may name Azure's hosts, and so lead around the gate.
    assert_eq!(
        variable(manager, "NO_PROXY"),
        "169.254.169.254,$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local"
    );

    let container = &mut indirect["spec"]["containers"][0];
    container["env"] = json!([{"name": "HTTPS_PROXY", "value": "http://$(PROXY_HOST):3128"}]);
    container["volumeMounts"] = json!([{"name": "roots", "mountPath": "/certs"}]);
    indirect["spec"]["volumes"] = json!([{"name": "roots", "configMap": {"name": "roots"}}]);
    let gate = gate_of(&plane.create(&indirect)).clone();
    assert_eq!(
        variable(&gate, "PROXY_HOST")["secretKeyRef"]["key"],
        "PROXY_HOST"
    );
    assert_says(&gate["volumeMounts"], "/certs");
    indirect["spec"]["volumes"] =
        json!([{"name": "roots", "secret": {"secretName": "roots-or-keys"}}]);
    let reply = plane.try_create(&indirect, "");
    assert_eq!(*gate_of(&reply.json()), Value::Null);
    assert_says(
        reply.headers["warning"].to_str().unwrap(),
        "may name the controller's roots",
    );
    let unset = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| json!({"name": name, "value": ""}));
    indirect["spec"]["containers"][0]["env"] = json!(unset);
    let pod = plane.create(&indirect);
    assert_says(
        variable(&pod["spec"]["containers"][0], "SSL_CERT_DIR"),
        "/etc/bootcheck:/etc/ssl/certs",
    );

    let gate_with = |name: &str, value: &str| {
        let mut pod = controller("capz-system");
        pod["spec"]["containers"][0]["env"] = json!([{"name": name, "value": value}]);
        pod["spec"]["containers"][0]["volumeMounts"][0]["mountPath"] = json!("/etc/kubernetes");
        gate_of(&plane.create(&pod)).clone()
    };
    assert!(
        gate_with(
            "SSL_CERT_FILE",
            "/var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt"
        )
        .is_object()
    );
    assert_eq!(
        variable(&gate_with("SSL_CERT_DIR", "/certs"), "SSL_CERT_DIR"),
        "/certs:/etc/ssl/certs"
    );
    assert_eq!(
        gate_with("SSL_CERT_FILE", "/etc/kubernetes/ca.pem")["volumeMounts"][0],
        json!({"name": "azure-token", "mountPath": "/etc/kubernetes/ca.pem", "subPath": "ca.pem", "readOnly": true})
    );

    drop(webhook);
    assert_eq!(
        *gate_of(&plane.create(&controller("capz-system"))),
        Value::Null
    );
}

#[test]
fn behind_a_proxy_the_gate_chains_to_it_and_outlives_an_uninstall() {
    let plane = ControlPlane::start(|_| true);
    let azure = Azure::accepting();
    let [port, metrics_port] = [free_port(), free_port()];
    prepare(&plane, "capz-system");
    let namespace = Namespace::on(&plane, "workloads");
    let machine = namespace.install(worker("node"));
    let release = Release::install(
        &plane,
        "chart",
        json!({"gate": {"enabled": true, "port": port, "metricsPort": metrics_port}}),
    );
    let _webhook = release.run_webhook();
    wait_for_injection(&plane, "capz-system");

    let mut pod = controller("capz-system");
    pod["spec"]["volumes"][0] = json!({"name": "proxy-ca", "configMap": {"name": "proxy-ca"}});
    pod["spec"]["containers"][0]["volumeMounts"] =
        json!([{"name": "proxy-ca", "mountPath": "/etc/pki/ca-trust/extracted/pem"}]);
    pod["spec"]["containers"][0]["env"] = json!([
        {"name": "https_proxy", "value": format!("http://127.0.0.1:{}", azure.port)},
        {"name": "NO_PROXY", "value": "169.254.169.254,*.ChinaCloudApi.cn:443"},
    ]);
    let pod = plane.create(&pod);
    assert_eq!(
        variable(&pod["spec"]["containers"][0], "NO_PROXY"),
        "169.254.169.254,$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local"
    );
    assert_says(&gate_of(&pod)["volumeMounts"], "proxy-ca");
    // Without the proxy, the requests below would go to Azure itself.
    assert_eq!(
        variable(gate_of(&pod), "https_proxy"),
        format!("http://127.0.0.1:{}", azure.port)
    );
    release.put_file(
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        &CA.pem(),
    );
    let _gate = Server::run(
        &mut release.command("capz-system", &pod, gate_of(&pod)),
        port,
        metrics_port,
    );
    let capz = Client::new(
        &std::fs::read_to_string(release.root.join("etc/bootcheck/ca.crt")).unwrap(),
        Some(port),
        None,
    );
    let submit = |data: &[u8]| put_with(&capz, &put_for(&namespace, &machine, "node", data));
    assert_gate_refused(&submit(&machine.payload()[..900]), "submitted-truncated");
    assert_eq!(submit(&machine.payload()).status, 200);
    namespace.record("node", |status| status["submitted"]["forwarded"] == true);

    release.helm(&["uninstall", "bootcheck"]).succeeded();
    let may_read = [
        "auth",
        "can-i",
        "get",
        "secrets",
        "--as=system:serviceaccount:capz-system:capz-manager",
    ];
    eventually("the role to go", || {
        (plane.kubectl(&may_read, "").status != 0).then_some(())
    });
    assert_eq!(
        (submit(&machine.payload()).status, azure.seen().len()),
        (200, 2)
    );
}

#[test]
fn the_gate_chains_to_every_kind_of_proxy_that_go_takes() {
    let namespace = Namespace::new("proxy-kinds");
    let azure = Azure::accepting();
    let machine = namespace.install(worker("node"));
    let with_tls = format!("https://localhost:{}", proxies::with_tls(azure.port));
    let socks = format!(
        "socks5://user:password@127.0.0.1:{}",
        proxies::socks5(azure.port)
    );
    for proxy in [with_tls, socks, format!("127.0.0.1:{}", azure.port)] {
        let use_proxy = move |command: &mut Command| _ = command.env("HTTPS_PROXY", &proxy);
        let gate = Gate::start_with(
            &namespace.plane.kubeconfig(Account::Gate),
            &azure,
            &[],
            use_proxy,
        );
        let reply = gate.put(&put_for(&namespace, &machine, "node", machine.payload()));
        assert_eq!(reply.status, 200, "{reply:?}");
        let tunnelled = Client::new(&CA.pem(), Some(gate.server.port), None);
        let sign_in = tunnelled.send("GET", "https://login.microsoftonline.com/tenant", &[], b"");
        assert_says(sign_in.body, "access_token");
    }
}

#[test]
fn doctor_says_what_is_missing_until_all_of_it_works_and_leaves_no_trace() {
    let plane = ControlPlane::start(|_| true);
    prepare(&plane, "capz-system");
    let old_pod = plane.create(&controller("capz-system"));
    let controllers = json!([{"namespace": "capz-system", "pullSecrets": [{"name": "registry"}]}]);
    let release = Release::install(
        &plane,
        "chart",
        json!({"gate": {"enabled": true, "controllers": controllers}}),
    );
    let not_passing = || {
        let (status, mut checks) = release.doctor(&[]);
        checks.retain(|check| !check.starts_with("pass"));
        (status, checks.join("\n"))
    };
    let (status, said) = not_passing();
    for expected in [
        "passed in silence",
        "fail monitor No replica holds",
        "comes back with no gate",
        "has no gate. Do not restart",
    ] {
        assert!(status == 1 && said.contains(expected), "{expected}: {said}");
    }

    let webhook = release.run_webhook();
    let monitor = release.run_monitor();
    wait_for_injection(&plane, "capz-system");
    eventually("the metric", || {
        (monitor.metric("controllers_without_gate", "") == 1.0).then_some(())
    });
    assert_says(
        not_passing().1,
        "names the pull secret registry, which capz-system lacks",
    );
    plane
        .kubectl(
            &[
                "create",
                "secret",
                "generic",
                "registry",
                "-n",
                "capz-system",
            ],
            "",
        )
        .succeeded();
    // The pod's pull secret may not serve for the gate's image.
    let private = "--set=image.pullSecrets[0].name=own,gate.controllers[0].namespace=capz-system";
    let upgrade = ["upgrade", "bootcheck", "chart", "--reuse-values", private];
    release.helm(&upgrade).succeeded();
    let (_, said) = not_passing();
    assert_says(&said, "warn injection");
    assert_says(&said, "has no gate. Do not restart");
    release.helm(&["rollback", "bootcheck"]).succeeded();
    let restart = "kubectl rollout restart deployment -n capz-system controller";
    assert_says(
        not_passing().1,
        &format!("has no gate. Restart it: {restart}"),
    );
    assert_says(
        &crate::protection::area(&plane, "requests")["command"],
        restart,
    );
    plane.delete(&old_pod);
    let pod = plane.create(&controller("capz-system"));
    assert_eq!(not_passing(), (0, String::new()));
    eventually("the metric", || {
        (monitor.metric("controllers_without_gate", "") == 0.0).then_some(())
    });
    assert_eq!(
        webhook.metric("decisions_total", "refused"),
        webhook.metric("decisions_total", "source=\"dry-run\",decision=\"refused")
    );
    let left = plane.kubectl(
        &["get", "bootstraprecords,secrets,pods", "-A", "-oname"],
        "",
    );
    assert!(
        !["doctor", "bootstraprecord"]
            .iter()
            .any(|it| left.succeeded().contains(it)),
        "{left:?}"
    );
    // The API server writes events of its own, as about a Service's address.
    let ours = "--field-selector=source=bootcheck";
    let events = plane.kubectl(&["get", "events", "-A", ours, "-oname"], "");
    assert_eq!(events.succeeded(), "");

    let patch = |what: &str, how: &str, patch: Value| {
        let args = format!("patch {what} {how} -p {patch}");
        plane
            .kubectl(&args.split_whitespace().collect::<Vec<_>>(), "")
            .succeeded();
        not_passing().1
    };
    let waiting =
        json!({"name": "bootcheck-gate", "state": {"waiting": {"reason": "ImagePullBackOff"}}});
    let pod = format!(
        "pod/{} -n capz-system",
        pod["metadata"]["name"].as_str().unwrap()
    );
    let said = patch(
        &pod,
        "--subresource=status",
        json!({"status": {"initContainerStatuses": [waiting]}}),
    );
    assert_says(said, "does not run (ImagePullBackOff)");
    let status = json!({"status": {"replicas": 3, "updatedReplicas": 1}});
    let said = patch(
        "deployment/bootcheck -n bootcheck-system",
        "--subresource=status",
        status,
    );
    assert!(
        said.contains("Their rollout is unfinished") && said.contains("may get earlier settings"),
        "{said}"
    );
    let manager = json!({"name": "manager", "ports": [{"containerPort": 9446}]});
    let change = json!({"spec": {"template": {"spec": {"containers": [manager]}}}});
    let said = patch("deployment/controller -n capz-system", "", change);
    assert_says(said, "no gate, because the pod uses one of its ports");

    plane
        .kubectl(&["delete", "clusterrolebinding", "bootcheck"], "")
        .succeeded();
    eventually("the role to go", || {
        not_passing()
            .1
            .contains("fail roles In default, bootcheck may not get secrets")
            .then_some(())
    });

    // A user who may not read the monitor's Deployment still learns of the webhook's fault.
    for step in [
        "serviceaccount viewer",
        "clusterrole rules --verb=list,create --resource=validatingwebhookconfigurations,subjectaccessreviews",
        "clusterrole webhook --verb=get --resource=deployments --resource-name=bootcheck",
        "clusterrolebinding rules --clusterrole=rules --serviceaccount=default:viewer",
        "clusterrolebinding webhook --clusterrole=webhook --serviceaccount=default:viewer",
    ] {
        plane
            .kubectl(
                &["create"]
                    .into_iter()
                    .chain(step.split(' '))
                    .collect::<Vec<_>>(),
                "",
            )
            .succeeded();
    }
    let viewer = plane.kubeconfig_with(&plane.token("default", "viewer"), plane.port);
    eventually("the viewer's roles", || {
        let said = release.doctor_as(&viewer, &[]).1.join("\n");
        (said.contains("unknown monitor")
            && said.contains("fail roles In default, bootcheck may not"))
        .then_some(())
    });
}
