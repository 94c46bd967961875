use crate::finding::{Finding, Rule, Topic};
use crate::rules::check::{Check, Subject};
use crate::rules::wording::QUOTE_FOR_JINJA;

pub const RULE: &Rule = &Rule {
    code: "template-alters-text",
    topic: Topic::Payload,
    summary: "Jinja changes text that was probably meant literally",
    detail: "Everything from `{#` to the next `#}` is removed as a comment, and a name that is \
        not defined becomes CI_MISSING_JINJA_VAR/name. The rest of the payload runs, so this \
        is only ever a warning.",
    confirmed_by: None,
    remedy: QUOTE_FOR_JINJA,
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    let Some(jinja) = &subject.document.jinja else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if let Some(line) = jinja.prints_undefined_name {
        let what = "Jinja prints CI_MISSING_JINJA_VAR/… for a name that the guest does not define";
        findings.push(RULE.warning("undefined-name", what).at_line(line));
    }
    // A person who writes a template may mean a comment. One who declares a file does not.
    let comment = if jinja.is_from_controller {
        jinja.first_comment
    } else {
        jinja.first_comment_after_dollar
    };
    if let Some(line) = comment {
        findings.push(
            RULE.warning(
                "comment",
                "Jinja removes the text between {# and #} as a comment",
            )
            .at_line(line),
        );
    }
    findings
}
