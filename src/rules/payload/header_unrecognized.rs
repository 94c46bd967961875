use crate::finding::{Finding, Rule, Topic};
use crate::payload::Guest;
use crate::payload::flaws::BadHeader;
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "header-unrecognized",
    topic: Topic::Payload,
    summary: "The guest will not recognise the format",
    detail: "Guests choose a format by the first bytes. This is an error when a known header \
        is there but the guest will miss it, and a warning when there is no known header at \
        all.",
    confirmed_by: Some("The source of cloud-init 26.2, cloudbase-init and Ignition"),
    remedy: "Start the payload, at its first byte, with a header that the guest reads.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    Vec::from_iter(
        subject
            .document
            .bad_header
            .map(|header| finding(header, subject)),
    )
}

fn finding(header: BadHeader, subject: &Subject) -> Finding {
    match header {
        BadHeader::None => RULE
            .warning(
                "no-header",
                "There is no header that cloud-init, cloudbase-init or Ignition knows",
            )
            .with_remedy(
                "Add one, such as `#cloud-config` or `#ps1`, unless the image has its own agent.",
            ),
        BadHeader::AfterByteOrderMark => RULE
            .error(
                "byte-order-mark",
                "The guest misses the header, because a byte-order mark comes first",
            )
            .with_remedy("Save the payload as UTF-8 without a byte-order mark."),
        BadHeader::Indented => RULE.error(
            "indented",
            "The guest misses the header, because white space comes first",
        ),
        BadHeader::IndentedShebang => RULE.warning(
            "indented-shebang",
            "The script may not start, because white space comes before its #!",
        ),
        BadHeader::AfterOtherLines => RULE.error(
            "late",
            "The guest misses the #cloud-config header, because other lines come first",
        ),
        BadHeader::MisspeltTemplate => RULE.error(
            "template",
            "The template header is not exactly `## template: jinja`",
        ),
        BadHeader::OnlyJinja => RULE.error(
            "jinja-only",
            "cloud-init runs nothing, because no #cloud-config or #! line follows the jinja header",
        ),
        // A message may carry parts for several guests.
        BadHeader::ForOtherGuest if subject.is_in_part => {
            RULE.warning("other-guest", "This guest skips a part with this header")
        }
        BadHeader::ForOtherGuest => {
            let guest = if subject.guest == Guest::Linux {
                "Linux"
            } else {
                "Windows"
            };
            RULE.error(
                "other-guest",
                format!("The payload has a header that a {guest} guest does not read"),
            )
        }
        BadHeader::NoMimeVersion => RULE
            .error(
                "mime-version",
                "cloud-init does not take the payload for MIME",
            )
            .with_remedy("Begin its headers at the first byte, and put MIME-Version among them."),
        BadHeader::JinjaInWindowsPart => RULE.warning(
            "jinja-in-part",
            "cloudbase-init renders no jinja in a MIME part",
        ),
        BadHeader::UnknownWindowsPart => {
            RULE.warning("part-type", "cloudbase-init skips a MIME part of this type")
        }
        BadHeader::JsonButNotIgnition => RULE.warning(
            "not-ignition",
            "The payload is JSON, but not an Ignition config",
        ),
        BadHeader::IgnitionForPowerShell => RULE.error(
            "ignition-on-windows",
            "The payload is an Ignition config, but this machine runs it as PowerShell",
        ),
        BadHeader::CloudbaseForPowerShell => RULE.warning(
            "other-guest",
            "The payload is written for cloudbase-init, but this machine runs it as PowerShell",
        ),
    }
}
