//! What the gate takes over from the controller's container: its proxy and its roots, and no credential of Azure's.

use bootcheck::lenient::{items, text};
use serde_json::{Value, json};

const VARIABLES: [&str; 6] = [
    "HTTPS_PROXY",
    "https_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
const ROOT_FOLDERS: [&str; 4] = [
    "/etc/ssl/",
    "/etc/pki/",
    "/usr/local/share/ca-certificates/",
    "/usr/share/ca-certificates/",
];
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const AZURE_TOKENS: [&str; 2] = ["/var/run/secrets/azure", "/var/run/secrets/openshift"];
/// Where CAPZ keeps the key of its own webhooks.
const SERVING_CERTIFICATES: &str = "/tmp/k8s-webhook-server";

/// Whether a Secret or a ConfigMap may say where the controller's roots are, which a Pod does not show.
fn may_name_roots_elsewhere(manager: &Value) -> bool {
    let is_indirect = |name: &str| match items(&manager["env"])
        .filter(|it| it["name"] == name)
        .last()
    {
        Some(own) => !own["valueFrom"].is_null() || text(&own["value"]).contains("$("),
        None => items(&manager["envFrom"]).any(|source| name.starts_with(text(&source["prefix"]))),
    };
    ["SSL_CERT_FILE", "SSL_CERT_DIR"]
        .into_iter()
        .any(is_indirect)
}

/// The mounts that may hold roots then, each with whether it is a ConfigMap's. Any other may hold credentials.
fn unnamed_mounts<'a>(
    pod: &'a Value,
    manager: &'a Value,
    given: &[Value],
) -> Vec<(&'a Value, bool)> {
    let has_other_use = |path: &str| {
        AZURE_TOKENS
            .iter()
            .chain(&[SERVICE_ACCOUNT, SERVING_CERTIFICATES])
            .any(|known| path.starts_with(known))
    };
    let is_unnamed = |mount: &&Value| {
        !has_other_use(text(&mount["mountPath"]))
            && !given.iter().any(|it| it["name"] == mount["name"])
    };
    let is_config_map = |mount: &Value| {
        items(&pod["spec"]["volumes"])
            .any(|it| it["name"] == mount["name"] && it["configMap"].is_object())
    };
    let mounts = items(&manager["volumeMounts"]).filter(|_| may_name_roots_elsewhere(manager));
    mounts
        .filter(is_unnamed)
        .map(|mount| (mount, is_config_map(mount)))
        .collect()
}

/// Whether the gate might lack a CA that the controller has, such as that of a proxy which decrypts.
pub fn may_lack_roots(pod: &Value, manager: &Value) -> bool {
    let (_, given) = named_by(manager);
    unnamed_mounts(pod, manager, &given)
        .iter()
        .any(|(_, is_config_map)| !is_config_map)
}

/// The gate's variables and mounts.
pub fn inherited_from(pod: &Value, manager: &Value) -> (Vec<Value>, Vec<Value>) {
    let (env, mut mounts) = named_by(manager);
    let config_maps = unnamed_mounts(pod, manager, &mounts)
        .into_iter()
        .filter(|(_, is_config_map)| *is_config_map);
    mounts.extend(config_maps.map(|(mount, _)| mount.clone()));
    (env, mounts)
}

/// Those that the container's own text shows to be needed.
fn named_by<'a>(manager: &'a Value) -> (Vec<Value>, Vec<Value>) {
    let own = items(&manager["env"]);
    // A proxy's address may be put together from other variables, such as its password.
    let mut names = VARIABLES.to_vec();
    // A variable can refer only to earlier ones.
    for entry in own.clone().collect::<Vec<_>>().into_iter().rev() {
        if names.contains(&text(&entry["name"])) {
            let parts = text(&entry["value"])
                .split("$(")
                .skip(1)
                .filter_map(|rest| Some(rest.split_once(')')?.0));
            names.extend(parts.filter(|name| !name.starts_with("AZURE_")));
        }
    }
    let mut env: Vec<_> = items(&manager["envFrom"])
        .flat_map(|source| single_keys(source, &names))
        .collect();
    env.extend(
        own.clone()
            .filter(|it| names.contains(&text(&it["name"])))
            .cloned(),
    );

    let paths_in = |name: &'static str| {
        own.clone()
            .filter(move |it| it["name"] == name)
            .flat_map(|it| text(&it["value"]).split(':'))
    };
    let is_within = |path: &str, folder: &str| {
        format!("{path}/").starts_with(&format!("{}/", folder.trim_end_matches('/')))
    };
    let holds_roots = |mount: &&Value| {
        let path = text(&mount["mountPath"]);
        let mut named = paths_in("SSL_CERT_FILE").chain(paths_in("SSL_CERT_DIR"));
        let is_named = named
            .any(|named| !named.is_empty() && (is_within(named, path) || is_within(path, named)));
        (is_named || ROOT_FOLDERS.iter().any(|folder| is_within(path, folder)))
            && !AZURE_TOKENS.iter().any(|it| is_within(path, it))
            && path != SERVICE_ACCOUNT
    };
    let narrowed = |mount: &Value| {
        let (mut mount, path) = (mount.clone(), text(&mount["mountPath"]));
        mount["readOnly"] = json!(true);
        // A volume that is wanted for one file may hold credentials beside it.
        let mut folders = paths_in("SSL_CERT_DIR")
            .filter(|it| !it.is_empty())
            .chain(ROOT_FOLDERS);
        let is_for_one_file =
            !folders.any(|folder| is_within(path, folder) || is_within(folder, path));
        let within = |file: &'a str| {
            Some((
                file,
                file.strip_prefix(path.trim_end_matches('/'))?
                    .strip_prefix('/')?,
            ))
        };
        if let Some((file, name)) = paths_in("SSL_CERT_FILE").find_map(within)
            && is_for_one_file
            && mount["subPath"].is_null()
            && mount["subPathExpr"].is_null()
        {
            mount["mountPath"] = json!(file);
            mount["subPath"] = json!(name);
        }
        mount
    };
    let mut mounts: Vec<_> = items(&manager["volumeMounts"])
        .filter(holds_roots)
        .map(narrowed)
        .collect();
    if !mounts.is_empty() || env.iter().any(|it| it["name"] == "SSL_CERT_DIR") {
        // The gate's image has other folders than the controller's, so it is told of each.
        let folder_of =
            |mount: &Value| match (text(&mount["mountPath"]), mount["subPath"].is_null()) {
                (file, false) => file
                    .rsplit_once('/')
                    .map_or(file, |(folder, _)| folder)
                    .to_owned(),
                (folder, true) => folder.to_owned(),
            };
        let earlier = env
            .iter()
            .any(|it| it["name"] == "SSL_CERT_DIR" && it["value"].is_null())
            .then_some("$(SSL_CERT_DIR)");
        let folders = paths_in("SSL_CERT_DIR")
            .chain(earlier)
            .chain(["/etc/ssl/certs"])
            .map(str::to_owned);
        let folders: Vec<_> = folders.chain(mounts.iter().map(folder_of)).collect();
        env.retain(|it| it["name"] != "SSL_CERT_DIR" || it["value"].is_null());
        env.push(json!({"name": "SSL_CERT_DIR", "value": folders.join(":")}));
    }
    mounts.extend(
        items(&manager["volumeMounts"])
            .filter(|mount| mount["mountPath"] == SERVICE_ACCOUNT)
            .cloned(),
    );
    (env, mounts)
}

/// A whole `envFrom` could bring Azure's credentials along, so each variable is asked for by its key.
fn single_keys(source: &Value, names: &[&str]) -> impl Iterator<Item = Value> {
    names.iter().filter_map(|name| {
        let key = name.strip_prefix(text(&source["prefix"]))?;
        let (kind, holder) =
            source.get("secretRef").map_or(("configMapKeyRef", &source["configMapRef"]), |it| ("secretKeyRef", it));
        Some(json!({"name": name, "valueFrom": {kind: {"name": holder["name"], "key": key, "optional": true}}}))
    })
}
