//! How far a machine has come, from the status of any API version.

use jiff::Timestamp;
use serde_json::Value;

use super::Object;
use super::object::text;
use crate::azure::errors;

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// A manifest without a status says nothing about progress.
    pub has_status: bool,
    pub provider_id: Option<String>,
    pub has_vm: bool,
    /// Azure has been asked for the VM and has not finished.
    pub is_creating: bool,
    pub nodes: usize,
    /// How many nodes a pool wants.
    pub replicas: Option<usize>,
    pub vm_failed: bool,
    /// The machine's phase is `Failed`, which a bad spec causes too.
    pub is_given_up: bool,
    /// The innermost Azure error codes in its conditions.
    pub azure_codes: Vec<String>,
}

impl Progress {
    pub fn parse(object: &Object) -> Self {
        let (spec, status) = (&object.spec, &object.status);
        let openshift = &status["providerStatus"];
        let provider_id =
            text(&spec["providerID"]).or_else(|| text(&openshift["vmId"])).or_else(|| text(&status["id"]));
        let phase = status["phase"].as_str().unwrap_or_default();
        let states = [&status["vmState"], &openshift["vmState"], &status["provisioningState"]];
        let holders = [status, openshift, &status["v1beta2"], &status["deprecated"]["v1beta1"]];
        let conditions = holders.iter().flat_map(|holder| holder["conditions"].as_array().into_iter().flatten());
        let unmet: Vec<&Value> = conditions.filter(|condition| condition["status"] != "True").collect();
        let messages = holders.iter().flat_map(|holder| [&holder["failureMessage"], &holder["errorMessage"]]);
        let messages = messages.chain(unmet.iter().map(|condition| &condition["message"])).filter_map(Value::as_str);
        let mut azure_codes: Vec<_> = messages.flat_map(errors::find).map(|error| error.code).collect();
        azure_codes.sort();
        azure_codes.dedup();
        let count = |list: &Value| list.as_array().map_or(0, Vec::len);
        Self {
            has_status: status.as_object().is_some_and(|status| !status.is_empty()),
            has_vm: provider_id.is_some()
                || count(&spec["providerIDList"]) > 0
                || ["Provisioned", "Running"].contains(&phase),
            provider_id,
            is_creating: states.iter().any(|state| *state == "Creating")
                || unmet.iter().any(|condition| condition["type"] == "VMRunning" && condition["reason"] == "Creating"),
            nodes: count(&status["nodeRefs"]) + usize::from(status["nodeRef"]["name"].is_string()),
            replicas: spec["replicas"].as_u64().map(|replicas| replicas as usize),
            is_given_up: phase == "Failed",
            vm_failed: states.iter().any(|state| *state == "Failed"),
            azure_codes,
        }
    }
}

/// An event that reports a terminal failure of a VM.
#[derive(Clone, Debug)]
pub struct FailureEvent {
    /// The UID of the object that it is about. Events outlive their objects, and names come back.
    pub uid: String,
    pub created: Option<Timestamp>,
    pub code: String,
}

impl FailureEvent {
    pub fn parse(object: &Object) -> Option<Self> {
        let errors = errors::find(object.message.as_str()?);
        let code = errors.into_iter().map(|error| error.code).find(|code| errors::is_terminal(code))?;
        Some(Self { uid: text(&object.involved_object["uid"]).unwrap_or_default(), created: object.created(), code })
    }
}
