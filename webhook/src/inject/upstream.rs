//! What the gate takes over from the controller's container:
//! its proxy and its roots, and no credential of Azure's.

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

/// Whether a Secret or a ConfigMap may say where the controller's roots are,
/// which a Pod does not show.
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

/// The other mounts, if the roots may be in any of them.
fn unnamed_mounts<'a>(manager: &'a Value, given: &[Value]) -> Vec<&'a Value> {
    if !may_name_roots_elsewhere(manager) {
        return Vec::new();
    }
    let has_other_use = |mount: &Value| {
        let mut known = AZURE_TOKENS
            .iter()
            .chain(&[SERVICE_ACCOUNT, SERVING_CERTIFICATES]);
        known.any(|known| text(&mount["mountPath"]).starts_with(known))
    };
    let is_given = |mount: &Value| given.iter().any(|it| it["name"] == mount["name"]);
    items(&manager["volumeMounts"])
        .filter(|mount| !has_other_use(mount) && !is_given(mount))
        .collect()
}

/// Any other kind of volume may hold credentials.
fn is_config_map(pod: &Value, mount: &Value) -> bool {
    items(&pod["spec"]["volumes"])
        .any(|it| it["name"] == mount["name"] && it["configMap"].is_object())
}

/// Whether the gate might lack a CA that the controller has,
/// such as that of a proxy which decrypts.
pub fn may_lack_roots(pod: &Value, manager: &Value) -> bool {
    let unnamed = unnamed_mounts(manager, &named_by(manager).mounts);
    unnamed.iter().any(|mount| !is_config_map(pod, mount))
}

/// What the gate's container gets.
pub struct Inherited {
    pub env: Vec<Value>,
    pub mounts: Vec<Value>,
}

pub fn inherited_from(pod: &Value, manager: &Value) -> Inherited {
    let mut inherited = named_by(manager);
    let unnamed = unnamed_mounts(manager, &inherited.mounts);
    let config_maps = unnamed
        .into_iter()
        .filter(|mount| is_config_map(pod, mount));
    inherited.mounts.extend(config_maps.cloned());
    inherited
}

/// What the container's own text shows to be needed.
fn named_by(manager: &Value) -> Inherited {
    let names = needed_variables(manager);
    let mut env: Vec<_> = items(&manager["envFrom"])
        .flat_map(|source| single_keys(source, &names))
        .collect();
    env.extend(
        items(&manager["env"])
            .filter(|it| names.contains(&text(&it["name"])))
            .cloned(),
    );

    let roots = Roots::of(manager);
    let all_mounts = items(&manager["volumeMounts"]);
    let with_roots = all_mounts.clone().filter(|mount| roots.may_be_in(mount));
    let mut mounts: Vec<_> = with_roots.map(|mount| roots.narrowed(mount)).collect();
    if !mounts.is_empty() || env.iter().any(|it| it["name"] == "SSL_CERT_DIR") {
        roots.list_folders(&mut env, &mounts);
    }
    mounts.extend(
        all_mounts
            .filter(|mount| mount["mountPath"] == SERVICE_ACCOUNT)
            .cloned(),
    );
    Inherited { env, mounts }
}

/// A proxy's address may be put together from other variables, such as its password.
fn needed_variables(manager: &Value) -> Vec<&str> {
    let mut names = VARIABLES.to_vec();
    // A variable can refer only to earlier ones, so one pass from the end finds all.
    for entry in Vec::from_iter(items(&manager["env"])).into_iter().rev() {
        if names.contains(&text(&entry["name"])) {
            let references = text(&entry["value"]).split("$(").skip(1);
            let referred = references.filter_map(|rest| Some(rest.split_once(')')?.0));
            names.extend(referred.filter(|name| !name.starts_with("AZURE_")));
        }
    }
    names
}

/// Where the controller's variables say that its CAs are.
struct Roots<'a> {
    files: Vec<&'a str>,
    folders: Vec<&'a str>,
}

impl<'a> Roots<'a> {
    fn of(manager: &'a Value) -> Self {
        let paths_in = |name: &str| {
            let entries = items(&manager["env"]).filter(|it| it["name"] == name);
            entries
                .flat_map(|it| text(&it["value"]).split(':'))
                .filter(|path| !path.is_empty())
                .collect()
        };
        Self {
            files: paths_in("SSL_CERT_FILE"),
            folders: paths_in("SSL_CERT_DIR"),
        }
    }

    fn may_be_in(&self, mount: &Value) -> bool {
        let path = text(&mount["mountPath"]);
        let is_named = self
            .files
            .iter()
            .chain(&self.folders)
            .any(|named| overlap(named, path));
        let is_usual = ROOT_FOLDERS.iter().any(|folder| is_within(path, folder));
        let is_token =
            path == SERVICE_ACCOUNT || AZURE_TOKENS.iter().any(|folder| is_within(path, folder));
        (is_named || is_usual) && !is_token
    }

    /// A volume that is wanted for one file may hold credentials beside it,
    /// so only that file is mounted.
    fn narrowed(&self, mount: &Value) -> Value {
        let path = text(&mount["mountPath"]);
        let mut narrowed = mount.clone();
        narrowed["readOnly"] = json!(true);
        let holds_folder = self
            .folders
            .iter()
            .chain(&ROOT_FOLDERS)
            .any(|folder| overlap(folder, path));
        let is_narrow = !mount["subPath"].is_null() || !mount["subPathExpr"].is_null();
        if holds_folder || is_narrow {
            return narrowed;
        }
        let prefix = format!("{}/", path.trim_end_matches('/'));
        if let Some(file) = self.files.iter().find(|file| file.starts_with(&prefix)) {
            narrowed["mountPath"] = json!(file);
            narrowed["subPath"] = json!(file[prefix.len()..]);
        }
        narrowed
    }

    /// The gate's image has other folders than the controller's, so its `SSL_CERT_DIR` names each.
    fn list_folders(&self, env: &mut Vec<Value>, mounts: &[Value]) {
        let mut folders = self.folders.clone();
        // Only one that comes from a Secret or a ConfigMap stays, and the new one refers to it.
        env.retain(|it| it["name"] != "SSL_CERT_DIR" || it["value"].is_null());
        if env.iter().any(|it| it["name"] == "SSL_CERT_DIR") {
            folders.push("$(SSL_CERT_DIR)");
        }
        folders.push("/etc/ssl/certs");
        folders.extend(mounts.iter().map(folder_of));
        env.push(json!({"name": "SSL_CERT_DIR", "value": folders.join(":")}));
    }
}

fn folder_of(mount: &Value) -> &str {
    let path = text(&mount["mountPath"]);
    let is_file = !mount["subPath"].is_null();
    match path.rsplit_once('/') {
        Some((folder, _)) if is_file => folder,
        _ => path,
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    format!("{path}/").starts_with(&format!("{}/", folder.trim_end_matches('/')))
}

fn overlap(one: &str, other: &str) -> bool {
    is_within(one, other) || is_within(other, one)
}

/// A whole `envFrom` could bring Azure's credentials along,
/// so each variable is asked for by its key.
fn single_keys(source: &Value, names: &[&str]) -> impl Iterator<Item = Value> {
    names.iter().filter_map(|name| {
        let key = name.strip_prefix(text(&source["prefix"]))?;
        let (kind, holder) =
            source.get("secretRef").map_or(("configMapKeyRef", &source["configMapRef"]), |it| ("secretKeyRef", it));
        Some(json!({"name": name, "valueFrom": {kind: {"name": holder["name"], "key": key, "optional": true}}}))
    })
}
