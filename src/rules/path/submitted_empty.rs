use crate::finding::{Finding, Rule, Topic};
use crate::model::azure::VmRequest;
use crate::model::history::History;
use crate::model::record::Comparison;
use crate::model::{Data, Facts};
use crate::rules::check::Check;
use crate::rules::wording::{CAPZ_RETRIES, secret_holds};

pub const RULE: &Rule = &Rule {
    code: "submitted-empty",
    topic: Topic::Path,
    summary: "The request to Azure carried no customData",
    detail: "The bytes were lost between the Secret and CAPZ's request.",
    confirmed_by: None,
    remedy: CAPZ_RETRIES,
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(_: &Facts, history: &History) -> Vec<Finding> {
    let Some(request) = history
        .request
        .as_ref()
        .filter(|it| it.comparison == Comparison::Empty)
    else {
        return Vec::new();
    };
    vec![RULE.error(
        "lost",
        format!(
            "The request for {} has empty customData, but {}",
            request.target,
            secret_holds(request)
        ),
    )]
}

/// For a request that is not compared with a Secret.
pub fn of_request(request: &VmRequest) -> Option<Finding> {
    let vm = &request.resource;
    match &request.custom_data {
        // CAPZ always sends the field, so this may be someone's update of an existing VM.
        Data::Missing => {
            Some(RULE.warning("absent", format!("The request for {vm} has no customData")))
        }
        Data::Bytes(payload) if payload.expose().is_empty() => {
            let finding = RULE.error(
                "empty",
                format!("The request for {vm} has empty customData"),
            );
            Some(finding.with_remedy("Check that the machine's bootstrap Secret is not empty."))
        }
        _ => None,
    }
}
