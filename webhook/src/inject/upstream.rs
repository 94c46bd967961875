//! What the gate takes over from the controller's container: its proxy and its roots, and no credential of Azure's.

use bootcheck::lenient::{items, text};
use serde_json::{Value, json};

const VARIABLES: [&str; 6] = ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR"];
const ROOT_FOLDERS: [&str; 4] =
    ["/etc/ssl/", "/etc/pki/", "/usr/local/share/ca-certificates/", "/usr/share/ca-certificates/"];
const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const AZURE_TOKENS: [&str; 2] = ["/var/run/secrets/azure", "/var/run/secrets/openshift"];

/// Go also takes `https://` and `socks5://`.
pub fn has_unusable_proxy(manager: &Value) -> bool {
    let proxies = items(&manager["env"]).filter(|it| text(&it["name"]).eq_ignore_ascii_case("HTTPS_PROXY"));
    proxies
        .filter_map(|it| text(&it["value"]).split_once("://"))
        .any(|(scheme, _)| !scheme.eq_ignore_ascii_case("http"))
}

/// The gate's variables and mounts.
pub fn inherited_from<'a>(manager: &'a Value) -> (Vec<Value>, Vec<Value>) {
    let own = items(&manager["env"]);
    let is_wanted = |it: &Value| VARIABLES.contains(&text(&it["name"]));
    // A proxy's address may be put together from other variables, such as its password.
    let is_part = |it: &Value| {
        let (name, wanted) = (text(&it["name"]), own.clone().filter(|it| is_wanted(it)));
        !name.starts_with("AZURE_")
            && wanted.into_iter().any(|whole| text(&whole["value"]).contains(&format!("$({name})")))
    };
    let mut env: Vec<_> = items(&manager["envFrom"]).flat_map(single_keys).collect();
    env.extend(own.clone().filter(|it| is_wanted(it) || is_part(it)).cloned());

    let paths_in = |name: &'static str| {
        own.clone().filter(move |it| it["name"] == name).flat_map(|it| text(&it["value"]).split(':'))
    };
    let is_within =
        |path: &str, folder: &str| format!("{path}/").starts_with(&format!("{}/", folder.trim_end_matches('/')));
    let holds_roots = |mount: &&Value| {
        let path = text(&mount["mountPath"]);
        let mut named = paths_in("SSL_CERT_FILE").chain(paths_in("SSL_CERT_DIR"));
        let is_named = named.any(|named| !named.is_empty() && (is_within(named, path) || is_within(path, named)));
        (is_named || ROOT_FOLDERS.iter().any(|folder| is_within(path, folder)))
            && !AZURE_TOKENS.iter().any(|it| is_within(path, it))
            && path != SERVICE_ACCOUNT
    };
    let narrowed = |mount: &Value| {
        let (mut mount, path) = (mount.clone(), text(&mount["mountPath"]));
        mount["readOnly"] = json!(true);
        // A volume that is wanted for one file may hold credentials beside it.
        let mut folders = paths_in("SSL_CERT_DIR").filter(|it| !it.is_empty()).chain(ROOT_FOLDERS);
        let is_for_one_file = !folders.any(|folder| is_within(path, folder) || is_within(folder, path));
        let within = |file: &'a str| Some((file, file.strip_prefix(path.trim_end_matches('/'))?.strip_prefix('/')?));
        if let Some((file, name)) = paths_in("SSL_CERT_FILE").find_map(within)
            && is_for_one_file
            && mount["subPath"].is_null()
            && mount["subPathExpr"].is_null()
        {
            (mount["mountPath"], mount["subPath"]) = (json!(file), json!(name));
        }
        mount
    };
    let mut mounts: Vec<_> = items(&manager["volumeMounts"]).filter(holds_roots).map(narrowed).collect();
    if !mounts.is_empty() || env.iter().any(|it| it["name"] == "SSL_CERT_DIR") {
        // The gate's image has other folders than the controller's, so it is told of each.
        let folder_of = |mount: &Value| match (text(&mount["mountPath"]), mount["subPath"].is_null()) {
            (file, false) => file.rsplit_once('/').map_or(file, |(folder, _)| folder).to_owned(),
            (folder, true) => folder.to_owned(),
        };
        let earlier =
            env.iter().any(|it| it["name"] == "SSL_CERT_DIR" && it["value"].is_null()).then_some("$(SSL_CERT_DIR)");
        let folders = paths_in("SSL_CERT_DIR").chain(earlier).chain(["/etc/ssl/certs"]).map(str::to_owned);
        let folders: Vec<_> = folders.chain(mounts.iter().map(folder_of)).collect();
        env.retain(|it| it["name"] != "SSL_CERT_DIR" || it["value"].is_null());
        env.push(json!({"name": "SSL_CERT_DIR", "value": folders.join(":")}));
    }
    mounts.extend(items(&manager["volumeMounts"]).filter(|mount| mount["mountPath"] == SERVICE_ACCOUNT).cloned());
    (env, mounts)
}

/// A whole `envFrom` could bring Azure's credentials along, so each variable is asked for by its key.
fn single_keys(source: &Value) -> impl Iterator<Item = Value> {
    VARIABLES.into_iter().filter_map(|name| {
        let key = name.strip_prefix(text(&source["prefix"]))?;
        let (kind, holder) =
            source.get("secretRef").map_or(("configMapKeyRef", &source["configMapRef"]), |it| ("secretKeyRef", it));
        Some(json!({"name": name, "valueFrom": {kind: {"name": holder["name"], "key": key, "optional": true}}}))
    })
}
