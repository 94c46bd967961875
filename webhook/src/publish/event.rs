//! Warning events. A controller's refused write shows nowhere else in kubectl.

use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::cluster::{Identity, Machine, kind};
use bootcheck::finding::Finding;
use bootcheck::payload::Payload;
use serde_json::{Value, json};

use crate::decision::Decision;

const MAX_MESSAGE: usize = 1_024;

pub struct Notice {
    /// The same for each repeat and on each replica, so that repeats become one event's count.
    pub name: String,
    about: Identity,
    reason: &'static str,
    message: String,
}

impl Notice {
    /// A refused machine may never exist and a held one may be deleted, so its controller is told too.
    pub fn all_for(machine: &Machine, exists: bool, decision: Decision, findings: &[Finding]) -> Vec<Self> {
        let reason = if decision == Decision::Refused { "BootstrapDataRejected" } else { "BootstrapDataInvalid" };
        let codes: String =
            findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.code.as_str()).collect();
        let notice = |about: Identity, sameness: String| {
            let hash = Payload::new(format!("{} {} {sameness} {reason} {codes}", about.kind, about.namespace));
            let message = decision.explain(findings).chars().take(MAX_MESSAGE).collect();
            Self { name: format!("bootcheck.{:.24}", hash.fingerprint().sha256), about, reason, message }
        };
        // A machine that is never created comes back under a new UID, and from a set under a new name.
        let own = match (exists, &machine.controller) {
            (true, _) => notice(machine.id.clone(), machine.id.uid.clone()),
            (false, Some(owner)) => {
                notice(Identity { uid: String::new(), ..machine.id.clone() }, format!("of {}", owner.uid))
            }
            (false, None) => notice(Identity { uid: String::new(), ..machine.id.clone() }, machine.id.name.clone()),
        };
        let of_controller = machine.controller.clone().map(|owner| {
            let (namespace, uid) = (machine.id.namespace.clone(), owner.uid);
            notice(
                Identity {
                    api_version: owner.api_version,
                    kind: owner.kind,
                    namespace,
                    name: owner.name,
                    uid: uid.clone(),
                },
                uid,
            )
        });
        [own].into_iter().chain(of_controller).collect()
    }

    pub async fn write(&self, api: &Api) -> Result<(), ApiError> {
        let now = format!("{:.0}", jiff::Timestamp::now());
        let mut event: Value = api.get(kind::EVENT, &self.about.namespace, &self.name).await?.unwrap_or_else(|| {
            json!({
                "apiVersion": "v1",
                "kind": "Event",
                "metadata": {"name": self.name, "namespace": self.about.namespace},
                "type": "Warning",
                "reason": self.reason,
                "source": {"component": "bootcheck"},
                "firstTimestamp": now,
            })
        });
        let count = event["count"].as_i64().unwrap_or(0).saturating_add(1);
        let fields = event.as_object_mut().ok_or(ApiError::Malformed)?;
        for (key, value) in [
            ("involvedObject", json!(self.about)),
            ("message", json!(self.message)),
            ("count", json!(count)),
            ("lastTimestamp", json!(now)),
        ] {
            fields.insert(key.to_owned(), value);
        }
        api.save(kind::EVENT, &event).await
    }
}
