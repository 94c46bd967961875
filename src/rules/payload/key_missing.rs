use crate::finding::{Finding, Rule, Topic};
use crate::model::{Data, Facts};
use crate::rules::check::Check;

pub const RULE: &Rule = &Rule {
    code: "key-missing",
    topic: Topic::Payload,
    summary: "The Secret lacks the key that is read",
    detail: "CAPZ reads the key `value`, and OpenShift's Machine API reads `userData`. Neither \
        looks at another.",
    confirmed_by: Some("The source of CAPZ and of OpenShift's Machine API"),
    remedy: "Store the payload under the key that is read.",
};

pub const CHECKS: &[Check] = &[Check::Secret(check)];

fn check(facts: &Facts) -> Vec<Finding> {
    if facts.data() != Some(&Data::Missing) {
        return Vec::new();
    }
    let key = facts.key().as_str();
    let finding = RULE.error(
        "key",
        format!(
            "{} has no key `{key}`, the only one that is read",
            facts.holder()
        ),
    );
    vec![finding.with_remedy(format!("Store the payload under `{key}`."))]
}
