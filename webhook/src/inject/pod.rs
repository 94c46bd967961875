//! A controller's Pod with the gate in it. No I/O.

use bootcheck::azure::cloud::Cloud;
use bootcheck::cluster::pods::{GATE, gate_of};
use bootcheck::lenient::{items, text};
use serde_json::{Value, json};

use super::settings::{Controller, Settings};
use super::upstream;

const CA_FOLDER: &str = "/etc/bootcheck";
const STATE_FOLDER: &str = "/var/lib/bootcheck";
/// Where Go looks for roots when `SSL_CERT_DIR` is not set.
const SYSTEM_FOLDERS: &str = "/etc/ssl/certs:/etc/pki/tls/certs";
const NEVER_PROXIED: &str = "$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local";
/// Where a managed identity gets its token.
const PLAIN_HTTP_HOSTS: &str = "169.254.169.254";
/// Workload identity's webhook gives its token to every container that this does not name.
const SKIP_CONTAINERS: &str = "azure.workload.identity/skip-containers";

/// Why the gate would cut this controller off from Azure, or keep it from starting.
pub fn obstacle(pod: &Value, settings: &Settings, controller: &Controller) -> Option<&'static str> {
    let mut containers = items(&pod["spec"]["containers"]);
    let own_ports = settings
        .container
        .get("ports")
        .into_iter()
        .flat_map(items)
        .map(|it| it["containerPort"].clone());
    let own_ports: Vec<_> = own_ports.chain([json!(settings.port)]).collect();
    if containers
        .clone()
        .flat_map(|it| items(&it["ports"]))
        .any(|it| own_ports.contains(&it["containerPort"]))
    {
        return Some("the pod uses one of its ports. Change gate.port or gate.metricsPort.");
    }
    let manager = containers.find(|it| it["name"] == *controller.container)?;
    upstream::may_lack_roots(pod, manager).then_some(
        "a Secret or a ConfigMap may name the controller's roots, in a volume that may hold credentials. \
        Set SSL_CERT_FILE and SSL_CERT_DIR in the container itself, to nothing if it needs neither.",
    )
}

/// `None` if it has the gate, or lacks the controller's container.
pub fn with_gate(pod: &Value, settings: &Settings, controller: &Controller) -> Option<Value> {
    let index =
        items(&pod["spec"]["containers"]).position(|it| it["name"] == *controller.container)?;
    let is_well_formed = ["labels", "annotations"]
        .iter()
        .all(|key| pod["metadata"][key].is_object() || pod["metadata"][key].is_null());
    if gate_of(pod).is_some() || !pod["metadata"].is_object() || !is_well_formed {
        return None;
    }
    let upstream::Inherited { env, mut mounts } =
        upstream::inherited_from(pod, &pod["spec"]["containers"][index]);
    let mut pod = pod.clone();
    let manager = &mut pod["spec"]["containers"][index];
    let mount = |name: &str, path: &str| json!({"name": name, "mountPath": path});
    mounts.extend([
        mount("bootcheck-state", STATE_FOLDER),
        mount("bootcheck-ca", CA_FOLDER),
    ]);
    let mut gate = Value::Object(settings.container.clone());
    gate["name"] = json!(GATE);
    gate["env"] = json!(env);
    gate["volumeMounts"] = json!(mounts);
    let own_flags = [
        format!("--listen=127.0.0.1:{}", settings.port),
        format!("--state-dir={STATE_FOLDER}"),
        format!("--ca-out={CA_FOLDER}/ca.crt"),
    ];
    let hosts = settings
        .hosts
        .iter()
        .map(|host| format!("--resource-manager-host={host}"));
    append(
        &mut gate["args"],
        own_flags.into_iter().chain(hosts).map(Value::from),
    );

    point_at_gate(manager, settings);
    append(
        &mut manager["volumeMounts"],
        [json!({"name": "bootcheck-ca", "mountPath": CA_FOLDER, "readOnly": true})],
    );
    let spec = &mut pod["spec"];
    append(&mut spec["initContainers"], [gate]);
    let volume = |name| json!({"name": name, "emptyDir": {"medium": "Memory", "sizeLimit": "1Mi"}});
    append(
        &mut spec["volumes"],
        ["bootcheck-state", "bootcheck-ca"].map(volume),
    );
    let known: Vec<_> = items(&spec["imagePullSecrets"]).cloned().collect();
    append(
        &mut spec["imagePullSecrets"],
        controller
            .pull_secrets
            .iter()
            .filter(|it| !known.contains(it))
            .cloned(),
    );

    let metadata = &mut pod["metadata"];
    metadata["labels"]["bootcheck.dev/gate"] = json!("true");
    let skipped = metadata["annotations"][SKIP_CONTAINERS]
        .as_str()
        .map(|others| format!("{others};"))
        .unwrap_or_default();
    metadata["annotations"][SKIP_CONTAINERS] = json!(skipped + GATE);
    Some(pod)
}

fn append(list: &mut Value, more: impl IntoIterator<Item = Value>) {
    *list = items(list).cloned().chain(more).collect();
}

/// `SSL_CERT_FILE` is left alone, and Go reads a list of folders besides it,
/// so the controller keeps all its roots.
fn point_at_gate(manager: &mut Value, settings: &Settings) {
    let has_sources = manager["envFrom"].get(0).is_some();
    let mut env = Vec::from_iter(items(&manager["env"]).cloned());
    env.retain(|it| {
        !it["name"]
            .as_str()
            .is_some_and(|name| name.eq_ignore_ascii_case("HTTPS_PROXY"))
    });
    let mut take = |name: &str| {
        let index = env.iter().rposition(|it| it["name"] == name);
        let Some(entry) = index
            .map(|index| &mut env[index])
            .filter(|entry| !entry["valueFrom"].is_null())
        else {
            let literal = index.map(|index| text(&env[index]["value"]).to_owned());
            env.retain(|it| it["name"] != name);
            // The kubelet leaves a reference to an unset variable as it is, which matches nothing.
            return literal.or_else(|| has_sources.then(|| format!("$({name})")));
        };
        entry["name"] = json!(format!("BOOTCHECK_{name}"));
        Some(format!("$(BOOTCHECK_{name})"))
    };
    let exceptions = [take("NO_PROXY"), take("no_proxy")];
    let folders = take("SSL_CERT_DIR");
    // The gate goes around the proxy for these in its turn.
    let hosts = Cloud::ALL
        .map(Cloud::resource_manager)
        .into_iter()
        .chain(settings.hosts.iter().map(String::as_str));
    let hides_azure = |entry: &str| {
        hosts
            .clone()
            .any(|host| host.ends_with(&entry.trim_start_matches(['*', '.']).to_lowercase()))
    };
    let exceptions = exceptions
        .iter()
        .flatten()
        .flat_map(|list| list.split(','))
        .map(str::trim);
    let (unseen, mut exceptions): (Vec<_>, Vec<_>) =
        exceptions.partition(|entry| entry.contains("$("));
    exceptions.retain(|entry| !hides_azure(entry.trim_end_matches(":443")));
    // What a Secret or a ConfigMap holds may name Azure, so only the gate gets it.
    // Plain HTTP does not pass the gate.
    exceptions.extend((!unseen.is_empty()).then_some(PLAIN_HTTP_HOSTS));
    exceptions.push(NEVER_PROXIED);
    let folders = match folders.filter(|own| !own.is_empty()) {
        Some(own) if !own.contains("$(") => own,
        other => other
            .into_iter()
            .chain([SYSTEM_FOLDERS.to_owned()])
            .collect::<Vec<_>>()
            .join(":"),
    };
    env.extend([
        json!({"name": "HTTPS_PROXY", "value": format!("http://127.0.0.1:{}", settings.port)}),
        json!({"name": "NO_PROXY", "value": exceptions.join(",")}),
        json!({"name": "SSL_CERT_DIR", "value": format!("{CA_FOLDER}:{folders}")}),
    ]);
    manager["env"] = json!(env);
}
