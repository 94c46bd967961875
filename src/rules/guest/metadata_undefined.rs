use crate::finding::{Finding, Rule, Topic};
use crate::rules::check::{Check, Subject};
use crate::rules::wording::CLOUD_INIT;

pub const RULE: &Rule = &Rule {
    code: "metadata-undefined",
    topic: Topic::Guest,
    summary: "The template reads metadata that Azure does not give",
    detail: "On Linux, ds.meta_data has local_hostname, instance_id and imds, under which \
        compute and network lie. On Windows it has local_hostname, instance_id and hostname. A \
        missing key prints as CI_MISSING_JINJA_VAR/name, which is a warning. A key under a \
        missing one, as in `ds.meta_data.compute.zone`, makes the guest run nothing, which is \
        an error.",
    confirmed_by: Some(CLOUD_INIT),
    remedy: "Use a key that the guest has, such as ds.meta_data.local_hostname or, on Linux, \
        ds.meta_data.imds.compute.zone.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    let Some(jinja) = &subject.document.jinja else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if let Some(line) = jinja.uses_absent_key {
        let what =
            "Jinja fails, so nothing runs: a tag uses a key that Azure's metadata does not have";
        findings.push(RULE.error("used", what).at_line(line));
    }
    if let Some(line) = jinja.prints_absent_key {
        let what =
            "Jinja prints CI_MISSING_JINJA_VAR/… for a key that Azure's metadata does not have";
        findings.push(RULE.warning("printed", what).at_line(line));
    }
    findings
}
