//! The chart, the install file and the gate's patch.

use bootcheck_testbed::pki::CA;
use bootcheck_testbed::process::{self, free_port, isolated, program, run, scratch, scratch_file, tool};
use bootcheck_testbed::servers::{Server, wait_for_rules};
use bootcheck_testbed::{ControlPlane, Namespace, Output, eventually, manifest, repository, yaml_documents};
use serde_json::{Value, json};

use crate::{assert_says, worker};

fn helm(args: &[&str]) -> Output {
    run(
        isolated(&tool("helm"))
            .args(args)
            .args(["--namespace", "bootcheck-system"])
            .current_dir(repository("manifests")),
        "",
    )
}

fn template(values: &[&str]) -> Output {
    helm(&[&["template", "bootcheck", "chart", "--kube-version=1.34.0"], values].concat())
}

pub fn render(values: &[&str]) -> Vec<Value> {
    yaml_documents(template(values).succeeded())
}

#[track_caller]
fn find(objects: &[Value], kind: &str) -> Value {
    objects.iter().find(|object| object["kind"] == kind).cloned().unwrap_or_else(|| panic!("no {kind}"))
}

/// Asks the API server whether a pod of this template meets the `restricted` level.
fn assert_restricted(plane: &ControlPlane, namespace: &str, template: &Value) {
    let label = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    plane.patch(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}), label);
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe", "namespace": namespace}, "spec": template["spec"]});
    let reply = plane.try_create(&pod, "?dryRun=All");
    assert_eq!(reply.status, 201, "{reply:?}");
    pod["spec"]["hostNetwork"] = json!(true);
    assert_says(plane.try_create(&pod, "?dryRun=All").body, "violates PodSecurity");
}

#[test]
fn the_install_file_is_what_the_chart_renders() {
    let sorted = |mut objects: Vec<Value>| {
        objects.sort_by_key(|object| format!("{}{}", object["kind"], object["metadata"]["name"]));
        objects
    };
    assert!(
        sorted(render(&["--set=createNamespace=true"])) == sorted(manifest("manifests/install.yaml")),
        "run `make manifests`"
    );
}

#[test]
fn values_reach_the_objects_and_bad_ones_are_refused() {
    let objects = render(&[
        "--set=failurePolicy=Fail,namespaces.include={a},namespaces.exclude={b},certificate.source=openshift",
    ]);
    let rules = find(&objects, "ValidatingWebhookConfiguration");
    for webhook in rules["webhooks"].as_array().unwrap() {
        let only_warns = ["kubeadm", "-version.", "clusterclasses"]
            .iter()
            .any(|part| webhook["name"].as_str().unwrap().contains(part));
        assert_eq!(webhook["failurePolicy"], if only_warns { "Ignore" } else { "Fail" });
        let selected = &webhook["namespaceSelector"]["matchExpressions"];
        assert_eq!(
            (&selected[0]["values"], &selected[1]["values"]),
            (&json!(["kube-system", "bootcheck-system", "b"]), &json!(["a"]))
        );
    }
    assert_eq!(rules["metadata"]["annotations"]["service.beta.openshift.io/inject-cabundle"], "true");
    assert_says(find(&objects, "Service"), "\"service.beta.openshift.io/serving-cert-secret-name\":\"bootcheck-tls\"");
    assert!(objects.iter().all(|object| object["kind"] != "Certificate"));

    let objects = render(&[
        "--set=monitoring.alerts=true,monitoring.dashboard=true,monitoring.podMonitor=true,clientAuth.caConfigMap=ca",
    ]);
    assert_eq!(find(&objects, "PrometheusRule")["spec"], manifest("manifests/chart/files/alerts.yaml")[0]);
    assert_says(find(&objects, "Deployment"), "--client-ca=/etc/bootcheck/client/ca.crt");
    for (value, cause) in
        [("mode=audit", "mode"), ("replica=3", "replica"), ("certificate.source=secret", "secretName")]
    {
        let output = template(&["--set", value]);
        assert!(output.status != 0 && output.stderr.contains(cause), "{output:?}");
    }
}

#[test]
fn only_the_monitor_gets_an_azure_identity_and_only_when_one_is_named() {
    let with_identity = |objects: Vec<Value>| -> Vec<Value> {
        let has_it = |object: &&Value| object.to_string().contains("AZURE_CLIENT_ID");
        objects.iter().filter(has_it).map(|object| object["metadata"]["name"].clone()).collect()
    };
    assert!(with_identity(render(&[])).is_empty());
    assert_eq!(
        with_identity(render(&["--set=monitor.azure.clientID=a,monitor.azure.tenantID=b"])),
        ["bootcheck-monitor"]
    );
    assert_says(template(&["--set=monitor.azure.clientID=a"]).stderr, "needs monitor.azure.tenantID");
    assert!(!template(&["--set=monitor.enabled=false"]).succeeded().contains("bootcheck-monitor"));
    // As after `helm upgrade --reuse-values` from 0.1.0.
    assert_eq!(render(&["--set=monitor=null"]), render(&[]));
}

#[test]
fn the_alerts_and_the_dashboard_use_only_metrics_that_are_served() {
    let (namespace, webhook) = crate::guarded("metrics");
    let machine = namespace.install(worker("node"));
    namespace.fail_vm(&machine);
    let monitor = Server::monitor(&namespace, None, &[]);
    namespace.record("node", |status| !status["diagnosis"].is_null());
    namespace.plane.delete(&machine.machine);
    eventually("the deletion", || (monitor.metric("machines_deleted_without_node_total", "") > 0.0).then_some(()));
    let served = webhook.metrics() + &monitor.metrics();
    for file in ["alerts.yaml", "dashboard.json"] {
        let text = std::fs::read_to_string(repository(&format!("manifests/chart/files/{file}"))).unwrap();
        let names: Vec<_> = text
            .split(|c: char| !c.is_ascii_lowercase() && c != '_')
            .filter(|word| word.starts_with("bootcheck_"))
            .collect();
        assert!(names.len() > 5);
        names.iter().for_each(|name| assert_says(&served, &format!("\n{name}")));
    }
}

#[test]
fn the_chart_installs_runs_with_its_own_settings_and_uninstalls_cleanly() {
    let (plane, [port, metrics_port, monitor_port]) = (ControlPlane::start(|_| true), [(); 3].map(|()| free_port()));
    let values = json!({
        "failurePolicy": "Fail", "bindAddress": "127.0.0.1", "networkPolicy": {"enabled": true},
        "monitor": {"port": monitor_port},
        "ports": {"service": port, "webhook": port, "metrics": metrics_port},
        "certificate": {"source": "secret", "secretName": "tls", "caBundle": CA.pem()},
    });
    let admin = format!("--kubeconfig={}", plane.admin_kubeconfig);
    helm(&[
        "install",
        "bootcheck",
        "chart",
        "--create-namespace",
        &admin,
        "--values",
        &scratch_file("values.json", values.to_string()),
    ])
    .succeeded();
    let installed = |api_version: &str, kind: &str, name: &str| {
        plane.get(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "bootcheck-system"}})).unwrap()
    };
    // With no kubelet there are no endpoints, so the Service points at this machine instead.
    let to_localhost = json!({"type": "ExternalName", "externalName": "localhost", "clusterIP": null, "clusterIPs": null, "ipFamilies": null, "ipFamilyPolicy": null});
    plane.patch(&installed("v1", "Service", "bootcheck"), json!({"spec": to_localhost}));

    // What the kubelet would do: mount the volume, and run the container as its ServiceAccount.
    let (volume, pair) = (scratch(""), CA.issue(&["bootcheck.bootcheck-system.svc"]));
    std::fs::write(volume.join("tls.crt"), pair.certificate).unwrap();
    std::fs::write(volume.join("tls.key"), pair.key).unwrap();
    let command_of = |template: &Value| {
        assert_restricted(&plane, "bootcheck-system", template);
        let (container, text) =
            (&template["spec"]["containers"][0], |value: &Value| value.as_str().unwrap_or("(none)").to_owned());
        let mut command = program(&text(&container["command"][0]));
        let mount = text(&container["volumeMounts"][0]["mountPath"]);
        command.args(
            container["args"].as_array().unwrap().iter().map(|arg| text(arg).replace(&mount, volume.to_str().unwrap())),
        );
        command.envs(
            container["env"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|variable| (text(&variable["name"]), text(&variable["value"]))),
        );
        let token = plane.token("bootcheck-system", &text(&template["spec"]["serviceAccountName"]));
        command.env("KUBECONFIG", plane.kubeconfig_with(&token, plane.port));
        command
    };
    let pod = installed("apps/v1", "Deployment", "bootcheck")["spec"]["template"].take();
    let server = Server::run(&mut command_of(&pod), port, metrics_port);
    for probe in ["readinessProbe", "livenessProbe"] {
        assert_eq!(
            server.status_of(pod["spec"]["containers"][0][probe]["httpGet"]["path"].as_str().unwrap()),
            Some(200)
        );
    }

    let namespace = Namespace::on(&plane, "workloads");
    wait_for_rules(&namespace);
    let broken = namespace.prepare(worker("node").cut_at(0));
    namespace.write("create", &broken.secret).refused("empty");
    namespace.record("node", |status| status["verdict"] == "fail");
    let job = plane
        .kubectl(
            &["create", "job", "now", "--from=cronjob/bootcheck-audit", "-n", "bootcheck-system", "-o", "json"],
            "",
        )
        .json();
    assert_eq!(
        (&installed("batch/v1", "CronJob", "bootcheck-audit")["spec"]["suspend"], &job["spec"]["backoffLimit"]),
        (&json!(true), &json!(0))
    );
    assert_says(
        process::run(&mut command_of(&job["spec"]["template"]), "").stdout,
        "[empty] Secret workloads/node is empty.",
    );

    let pod = installed("apps/v1", "Deployment", "bootcheck-monitor")["spec"]["template"].take();
    let _monitor = Server::run(&mut command_of(&pod), monitor_port, monitor_port);
    namespace.fail_vm(&broken);
    namespace.record("node", |status| status["diagnosis"]["cause"] == "provisioning-timed-out");

    drop(server);
    assert_says(namespace.write("create", &broken.secret).stderr, "failed calling webhook");
    for name in ["kube-system", "bootcheck-system"] {
        plane.kubectl(&["create", "secret", "generic", "exempt", "--from-literal=value=", "-n", name], "").passed();
    }
    helm(&["uninstall", "bootcheck", &admin]).succeeded();
    eventually("writes to pass", || (plane.try_create(&broken.secret, "").status == 201).then_some(()));
    let left = plane.kubectl(
        &[
            "get",
            "validatingwebhookconfigurations,clusterroles,clusterrolebindings,deployments,cronjobs",
            "-A",
            "-o",
            "name",
        ],
        "",
    );
    assert!(!left.succeeded().contains("bootcheck"), "{left:?}");
    assert_eq!(namespace.records().len(), 1);
}

#[test]
fn the_gate_s_patch_adds_a_sidecar_that_runs_and_can_be_taken_out() {
    let (plane, labels) = (ControlPlane::shared(), json!({"app": "capz"}));
    let security = json!({"runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}});
    let manager = json!({"name": "manager", "image": "capz", "env": [{"name": "KEPT", "value": "1"}], "securityContext": security});
    let capz = plane.create(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "capz-controller-manager", "namespace": "capz-system"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"serviceAccountName": "capz-manager", "containers": [manager]}}},
    }));
    let patch = |file: &str| {
        let file = format!("--patch-file={}", repository(&format!("manifests/gate/{file}")).display());
        plane
            .kubectl(&["patch", "deployment", "capz-controller-manager", "-n", "capz-system", &file, "-o", "json"], "")
            .json()["spec"]["template"]
            .take()
    };
    let pod = patch("patch.yaml");
    assert_restricted(plane, "capz-system", &pod);
    let (sidecar, manager) = (&pod["spec"]["initContainers"][0], &pod["spec"]["containers"][0]);
    assert_eq!(sidecar["restartPolicy"], "Always");
    assert!(!manager.to_string().contains("bootcheck-state"), "CAPZ must not mount the CA's key");

    let (root, [port, metrics_port]) = (scratch(""), [free_port(), free_port()]);
    let here = |text: &Value| {
        let text = text
            .as_str()
            .unwrap()
            .replace("0.0.0.0:9446", &format!("127.0.0.1:{metrics_port}"))
            .replace(":3129", &format!(":{port}"));
        text.replace("/etc/", &format!("{}etc/", root.display())).replace("/var/", &format!("{}var/", root.display()))
    };
    let _gate = Server::run(
        program("bootcheck-webhook").args(sidecar["args"].as_array().unwrap().iter().map(here)),
        port,
        metrics_port,
    );
    let variable = |name: &str| {
        here(&manager["env"].as_array().unwrap().iter().find(|variable| variable["name"] == name).unwrap()["value"])
    };
    assert_eq!(variable("HTTPS_PROXY"), format!("http://127.0.0.1:{port}"));
    assert!(std::fs::read_to_string(variable("SSL_CERT_FILE")).unwrap().starts_with("-----BEGIN CERTIFICATE-----"));
    assert_eq!(patch("unpatch.yaml"), capz["spec"]["template"]);
}
