use crate::finding::{Finding, Rule, Topic};
use crate::model::{Data, Facts};
use crate::payload::flaws::Emptiness;
use crate::rules::check::{Check, Subject};
use crate::text::counted;

pub const RULE: &Rule = &Rule {
    code: "empty",
    topic: Topic::Payload,
    summary: "The payload holds nothing to run",
    detail: "The data has no bytes, only white space, or only a header. Azure creates the VM \
        anyway, and it boots and does nothing.",
    confirmed_by: Some("The source of cloud-init 26.2, cloudbase-init and Ignition"),
    remedy: "Write the whole payload.",
};

pub const CHECKS: &[Check] = &[Check::Document(check_document), Check::Secret(check_length)];

fn check_document(subject: &Subject) -> Vec<Finding> {
    // The guest skips an empty part, and runs the others.
    let emptiness = subject.document.emptiness.filter(|_| !subject.is_in_part);
    Vec::from_iter(emptiness.map(finding))
}

/// must-gather keeps only the length of a value.
fn check_length(facts: &Facts) -> Vec<Finding> {
    if facts.data() != Some(&Data::Redacted(0)) {
        return Vec::new();
    }
    vec![
        finding(Emptiness::Blank {
            bytes: 0,
            has_nuls: false,
        })
        .held_by(facts.holder()),
    ]
}

fn finding(emptiness: Emptiness) -> Finding {
    match emptiness {
        Emptiness::Blank { bytes: 0, .. } => RULE.error("blank", "The payload is empty"),
        Emptiness::Blank { bytes, has_nuls } => {
            let filler = if has_nuls { "NULs" } else { "white space" };
            RULE.error(
                "blank",
                format!(
                    "The payload is empty but for {} of {filler}",
                    counted(bytes, "byte")
                ),
            )
        }
        Emptiness::AfterHeader => {
            RULE.error("header-only", "The payload is empty after its header")
        }
        Emptiness::InGzip => RULE.error("gzip", "The payload is gzip that is empty inside"),
        Emptiness::Script => RULE.error("script", "The payload is a script with no commands"),
        Emptiness::Include => {
            RULE.error("include", "The payload is an #include that lists nothing")
        }
        Emptiness::Mime => RULE.error("mime", "No MIME part of the payload holds anything to run"),
        Emptiness::Tag(name) => RULE.error(
            "tag",
            format!("The payload has nothing between its <{name}> tags"),
        ),
        Emptiness::Ignition => {
            RULE.error("version-only", "The Ignition config holds only its version")
        }
    }
}
