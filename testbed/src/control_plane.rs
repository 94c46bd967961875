//! etcd and kube-apiserver on loopback, with RBAC on.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::client::{Client, Reply};
use crate::pki::CA;
use crate::process::{self, Output, Process, free_port, isolated, scratch, scratch_file, tool};
use crate::{crds, eventually, manifest, to_base64};

/// The shipped ServiceAccounts, each holding only the shipped permissions.
#[derive(Clone, Copy)]
pub enum Account {
    Webhook,
    Audit,
    Gate,
    Monitor,
}

pub struct ControlPlane {
    pub port: u16,
    pub admin_kubeconfig: String,
    admin_token: String,
    client: Client,
    kubectl: PathBuf,
    _processes: [Process; 2],
}

impl ControlPlane {
    /// One for the whole process, with every CRD and the shipped permissions.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<ControlPlane> = LazyLock::new(|| {
            let plane = ControlPlane::start(|_| true);
            plane.install_permissions();
            plane
        });
        &SHARED
    }

    /// With the CRDs of the groups that `has_group` accepts, and nothing of bootcheck's.
    pub fn start(has_group: impl Fn(&str) -> bool) -> Self {
        let [port, client_port, peer_port] = [(); 3].map(|()| free_port());
        let store = format!("http://127.0.0.1:{client_port}");
        let mut etcd = isolated(&tool("etcd"));
        etcd.arg("--data-dir").arg(scratch("etcd")).args([
            "--listen-client-urls",
            &store,
            "--advertise-client-urls",
            &store,
        ]);
        // etcd 3.4 asks for this on arm64.
        etcd.arg(format!("--listen-peer-urls=http://127.0.0.1:{peer_port}"))
            .env("ETCD_UNSUPPORTED_ARCH", "arm64");
        let etcd = Process::start(&mut etcd);

        let (certificate, key) = CA.issue(&["kube-apiserver"]).files();
        let admin_token = crate::sha256(CA.issue(&[]).key);
        let mut server = isolated(&tool("kube-apiserver"));
        server.args([
            format!("--etcd-servers={store}"),
            format!("--secure-port={port}"),
            format!("--tls-cert-file={certificate}"),
            format!("--tls-private-key-file={key}"),
            format!("--service-account-key-file={certificate}"),
            format!("--service-account-signing-key-file={key}"),
            format!(
                "--token-auth-file={}",
                scratch_file(
                    "tokens.csv",
                    format!("{admin_token},admin,admin,system:masters\n")
                )
            ),
        ]);
        server.args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
        ]);
        server.args([
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://testbed",
            "--service-cluster-ip-range=10.0.0.0/24",
        ]);
        // OpenShift has this on, and it asks more of whoever sets an owner.
        let mut server = Process::start(
            server.arg("--enable-admission-plugins=OwnerReferencesPermissionEnforcement"),
        );
        let client = Client::default();
        server.wait_until("kube-apiserver", || {
            client.is_ok(&format!("https://127.0.0.1:{port}/readyz"))
        });

        let admin_kubeconfig =
            scratch_file("kubeconfig", kubeconfig(port, &admin_token).to_string());
        let plane = Self {
            port,
            admin_kubeconfig,
            admin_token,
            client,
            kubectl: tool("kubectl"),
            _processes: [server, etcd],
        };
        plane.install_crds(
            &crds::all()
                .into_iter()
                .filter(|crd| has_group(crd["spec"]["group"].as_str().expect("a group")))
                .collect::<Vec<_>>(),
        );
        plane
    }

    pub fn install_group(&self, group: &str) {
        self.install_crds(
            &crds::all()
                .into_iter()
                .filter(|crd| crd["spec"]["group"] == group)
                .collect::<Vec<_>>(),
        );
    }

    pub fn install_crds(&self, crds: &[Value]) {
        crds.iter().for_each(|crd| drop(self.create(crd)));
        for spec in crds.iter().map(|crd| &crd["spec"]) {
            let path = format!(
                "/apis/{}/{}",
                text(&spec["group"]),
                text(&spec["versions"][0]["name"])
            );
            eventually(&path, || {
                self.send("GET", &path, &Value::Null)
                    .body
                    .contains(&spec["names"]["plural"].to_string())
                    .then_some(())
            });
        }
    }

    /// The shipped CRD, accounts and roles, without the workloads and webhook rules.
    pub fn install_permissions(&self) {
        let capz = [
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "capz-system"}}),
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "capz-manager", "namespace": "capz-system"}}),
        ];
        for object in manifest("manifests/install.yaml")
            .into_iter()
            .chain(capz)
            .chain(manifest("manifests/gate/rbac.yaml"))
        {
            match text(&object["kind"]) {
                "CustomResourceDefinition" => self.install_crds(&[object]),
                "Namespace" | "ServiceAccount" | "ClusterRole" | "ClusterRoleBinding" => {
                    drop(self.create(&object))
                }
                _ => {}
            }
        }
    }

    pub fn token(&self, namespace: &str, account: &str) -> String {
        let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"expirationSeconds": 86_400}});
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        text(&self.send("POST", &path, &request).json()["status"]["token"]).to_owned()
    }

    /// The path of a kubeconfig for this account, which reaches the API server at `port`.
    pub fn kubeconfig_through(&self, account: Account, port: u16) -> String {
        let token = match account {
            Account::Webhook => self.token("bootcheck-system", "bootcheck"),
            Account::Audit => self.token("bootcheck-system", "bootcheck-audit"),
            Account::Monitor => self.token("bootcheck-system", "bootcheck-monitor"),
            Account::Gate => self.token("capz-system", "capz-manager"),
        };
        self.kubeconfig_with(&token, port)
    }

    pub fn kubeconfig_with(&self, token: &str, port: u16) -> String {
        scratch_file("kubeconfig", kubeconfig(port, token).to_string())
    }

    pub fn kubeconfig(&self, account: Account) -> String {
        self.kubeconfig_through(account, self.port)
    }

    pub fn kubectl_command(&self) -> Command {
        let mut command = isolated(&self.kubectl);
        command.env("KUBECONFIG", &self.admin_kubeconfig);
        command
    }

    pub fn kubectl(&self, args: &[&str], stdin: &str) -> Output {
        process::run(self.kubectl_command().args(args), stdin)
    }

    /// A request as the administrator. A PATCH is a merge patch.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Reply {
        let content_type = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let headers = [
            ("authorization", &*format!("Bearer {}", self.admin_token)),
            ("content-type", content_type),
        ];
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        self.client.send(
            method,
            &format!("https://127.0.0.1:{}{path}", self.port),
            &headers,
            body.as_bytes(),
        )
    }

    pub fn try_create(&self, object: &Value, query: &str) -> Reply {
        self.send("POST", &format!("{}{query}", collection(object)), object)
    }

    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        accepted(&self.try_create(object, ""))
    }

    pub fn try_patch(&self, object: &Value, subresource: &str, patch: &Value) -> Reply {
        self.send("PATCH", &format!("{}{subresource}", path_of(object)), patch)
    }

    #[track_caller]
    pub fn patch(&self, object: &Value, patch: Value) -> Value {
        accepted(&self.try_patch(object, "", &patch))
    }

    #[track_caller]
    pub fn set_status(&self, object: &Value, status: Value) -> Value {
        accepted(&self.try_patch(object, "/status", &json!({"status": status})))
    }

    pub fn get(&self, object: &Value) -> Option<Value> {
        Some(self.send("GET", &path_of(object), &Value::Null))
            .filter(|reply| reply.status != 404)
            .as_ref()
            .map(accepted)
    }

    pub fn delete(&self, object: &Value) -> Reply {
        self.send("DELETE", &path_of(object), &Value::Null)
    }

    /// The objects of `object`'s kind in its namespace.
    pub fn list(&self, object: &Value) -> Vec<Value> {
        serde_json::from_value(
            accepted(&self.send("GET", &collection(object), &Value::Null))["items"].take(),
        )
        .expect("items")
    }
}

#[track_caller]
fn accepted(reply: &Reply) -> Value {
    assert!(
        reply.status < 300,
        "the API server answered {}: {}",
        reply.status,
        reply.body
    );
    reply.json()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

fn collection(object: &Value) -> String {
    let version = text(&object["apiVersion"]);
    let scope = object["metadata"]["namespace"]
        .as_str()
        .map(|namespace| format!("/namespaces/{namespace}"))
        .unwrap_or_default();
    format!(
        "/{}/{version}{scope}/{}",
        if version == "v1" { "api" } else { "apis" },
        crds::plural(text(&object["kind"]))
    )
}

fn path_of(object: &Value) -> String {
    format!(
        "{}/{}",
        collection(object),
        text(&object["metadata"]["name"])
    )
}

fn kubeconfig(port: u16, token: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "testbed",
        "clusters": [{"name": "testbed", "cluster": {"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": to_base64(CA.pem())}}],
        "users": [{"name": "testbed", "user": {"token": token}}],
        "contexts": [{"name": "testbed", "context": {"cluster": "testbed", "user": "testbed"}}],
    })
}
