//! The objects of one installation, found from its webhook rules.

use http::StatusCode;
use serde_json::{Value, json};

use crate::cluster::api::{Api, ApiError};
use crate::lenient::{items, text};

pub const RECORDS: &str = "/apis/bootcheck.dev/v1alpha1";
const RULES: &str = "/apis/admissionregistration.k8s.io/v1";

type Found = Result<Option<Value>, ApiError>;

pub struct Installation<'a> {
    pub api: &'a Api,
    pub release: String,
    pub namespace: String,
    /// One that it checks.
    pub checked_namespace: String,
    /// All that it checks by name, or else that one.
    pub named_namespaces: Vec<String>,
    /// The webhook for Secrets.
    pub rules: Value,
    /// That one and all the others.
    pub webhooks: Vec<Value>,
    /// The Deployments. An error here fails only the checks that need them.
    webhook: Found,
    monitor: Found,
}

pub fn container_of(deployment: &Value) -> &Value {
    &deployment["spec"]["template"]["spec"]["containers"][0]
}

pub fn flag<'a>(container: &'a Value, name: &str) -> Option<&'a str> {
    items(&container["args"])
        .filter_map(|arg| text(arg).strip_prefix(name)?.strip_prefix('='))
        .last()
}

/// While it is, replicas with earlier settings answer.
pub fn is_rolling_out(deployment: &Value) -> bool {
    let count = |key: &str| deployment["status"][key].as_u64().unwrap_or_default();
    count("updatedReplicas") < count("replicas")
}

async fn get(api: &Api, path: &str) -> Found {
    match api.request(path, None).await {
        Err(error) if error.is(StatusCode::NOT_FOUND) => Ok(None),
        answer => Ok(Some(answer?.0)),
    }
}

/// The Deployment that is left after an emergency removal.
pub async fn webhook_without_rules(api: &Api, release: Option<&str>) -> Found {
    let labels = "app.kubernetes.io/name%3Dbootcheck,app.kubernetes.io/component%3Dwebhook";
    let list = get(
        api,
        &format!("/apis/apps/v1/deployments?labelSelector={labels}"),
    )
    .await?;
    let is_it = |it: &&Value| release.is_none_or(|name| it["metadata"]["name"] == name);
    Ok(items(&list.unwrap_or_default()["items"])
        .find(is_it)
        .cloned())
}

impl<'a> Installation<'a> {
    pub async fn find(
        api: &'a Api,
        release: Option<&str>,
        namespace: Option<String>,
    ) -> anyhow::Result<Option<Self>> {
        let path = format!(
            "{RULES}/validatingwebhookconfigurations?labelSelector=app.kubernetes.io/name%3Dbootcheck"
        );
        let (list, _) = api.request(&path, None).await?;
        let all: Vec<_> = items(&list["items"])
            .filter(|it| release.is_none_or(|name| it["metadata"]["name"] == name))
            .collect();
        anyhow::ensure!(
            all.len() < 2,
            "there are several; choose one with --release"
        );
        let Some(configuration) = all.first() else {
            return Ok(None);
        };
        let rules = &configuration["webhooks"][0];
        let named = |operator: &'static str| {
            let expressions = items(&rules["namespaceSelector"]["matchExpressions"])
                .filter(move |it| it["operator"] == operator);
            expressions.flat_map(|it| items(&it["values"])).map(text)
        };
        let is_checked = |name: &&str| named("NotIn").all(|left_out| left_out != *name);
        let mut named_namespaces: Vec<_> =
            named("In").filter(is_checked).map(str::to_owned).collect();
        let usual = [api.default_namespace(), "default", "kube-public"]
            .into_iter()
            .find(is_checked);
        let checked_namespace = namespace
            .or(named_namespaces.first().cloned())
            .unwrap_or(usual.unwrap_or_default().to_owned());
        if !named_namespaces.contains(&checked_namespace) {
            named_namespaces.push(checked_namespace.clone());
        }
        let release = text(&configuration["metadata"]["name"]).to_owned();
        let namespace = rules["clientConfig"]["service"]["namespace"]
            .as_str()
            .unwrap_or("bootcheck-system")
            .to_owned();
        let path = format!("/apis/apps/v1/namespaces/{namespace}/deployments/{release}");
        let webhook = get(api, &path).await;
        let monitor = get(api, &format!("{path}-monitor")).await;
        Ok(Some(Self {
            api,
            release,
            namespace,
            checked_namespace,
            named_namespaces,
            rules: rules.clone(),
            webhooks: items(&configuration["webhooks"]).cloned().collect(),
            webhook,
            monitor,
        }))
    }

    pub async fn get(&self, path: &str) -> Found {
        get(self.api, path).await
    }

    pub fn webhook(&self) -> Found {
        self.webhook.clone()
    }

    pub fn monitor(&self) -> Found {
        self.monitor.clone()
    }

    /// Each has its own error, so that a failed read of one does not hide a fault in another.
    pub fn deployments(&self) -> impl Iterator<Item = Result<Value, ApiError>> {
        [self.webhook(), self.monitor()]
            .into_iter()
            .filter_map(Result::transpose)
    }

    /// One webhook for each controller that is to get the gate.
    pub async fn injections(&self) -> Result<Vec<Value>, ApiError> {
        let configuration = self
            .get(&format!(
                "{RULES}/mutatingwebhookconfigurations/{}",
                self.release
            ))
            .await?;
        Ok(items(&configuration.unwrap_or_default()["webhooks"])
            .cloned()
            .collect())
    }

    /// Those of `needed`, each such as `get secrets` or `watch machines.cluster.x-k8s.io`,
    /// that the account lacks.
    pub async fn lacking(
        &self,
        account: (&str, &str),
        namespace: &str,
        needed: &[&'static str],
    ) -> Result<Vec<String>, ApiError> {
        self.lacking_on(account, (namespace, ""), needed).await
    }

    pub async fn lacking_for_own_rules(
        &self,
        account: (&str, &str),
    ) -> Result<Vec<String>, ApiError> {
        let needed = [
            "get validatingwebhookconfigurations.admissionregistration.k8s.io",
            "update validatingwebhookconfigurations.admissionregistration.k8s.io",
        ];
        self.lacking_on(account, ("", &self.release), &needed).await
    }

    /// An empty namespace or name means all.
    async fn lacking_on(
        &self,
        account: (&str, &str),
        (namespace, name): (&str, &str),
        needed: &[&'static str],
    ) -> Result<Vec<String>, ApiError> {
        let mut lacking = Vec::new();
        for permission in needed {
            let (verb, resource) = permission.split_once(' ').unwrap_or_default();
            let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
            let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": {
                "user": format!("system:serviceaccount:{}:{}", account.0, account.1),
                "groups": ["system:authenticated", "system:serviceaccounts", format!("system:serviceaccounts:{}", account.0)],
                "resourceAttributes": {"namespace": namespace, "name": name, "verb": verb, "group": group, "resource": resource},
            }});
            let (answer, _) = self
                .api
                .request(
                    "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                    Some(&review),
                )
                .await?;
            lacking.extend((answer["status"]["allowed"] != true).then(|| (*permission).to_owned()));
        }
        Ok(lacking)
    }
}
