use crate::finding::{Finding, Rule, Severity, Topic};
use crate::model::azure::VmRequest;
use crate::model::{Data, Facts};
use crate::payload::Guest;
use crate::payload::flaws::BadEncoding;
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "encoding-invalid",
    topic: Topic::Payload,
    summary: "The payload has a layer that the guest does not undo",
    detail: "The data is base64-encoded twice, is UTF-16 or otherwise not UTF-8, or is gzip \
        that this guest does not unpack.",
    confirmed_by: Some("The source of cloud-init 26.2, cloudbase-init and Ignition"),
    remedy: "Store the payload as plain UTF-8, base64-encoded only once.",
};

pub const CHECKS: &[Check] = &[Check::Document(check_document), Check::Secret(check_secret)];

fn check_document(subject: &Subject) -> Vec<Finding> {
    let encodings = subject.document.bad_encodings.iter();
    encodings
        .filter_map(|encoding| finding(*encoding, subject.guest))
        .collect()
}

fn check_secret(facts: &Facts) -> Vec<Finding> {
    if facts.data() != Some(&Data::NotBase64) {
        return Vec::new();
    }
    let finding = RULE.error(
        "not-base64",
        format!("{} is not valid base64", facts.holder()),
    );
    vec![finding.with_remedy("Encode the whole payload as base64, once.")]
}

pub fn of_request(request: &VmRequest) -> Option<Finding> {
    let what = format!(
        "The request for {} has customData that is not base64",
        request.resource
    );
    (request.custom_data == Data::NotBase64).then(|| RULE.error("not-base64", what))
}

fn finding(encoding: BadEncoding, guest: Guest) -> Option<Finding> {
    Some(match encoding {
        BadEncoding::NotUtf8 { line } => RULE
            .error("not-utf8", "The text is not UTF-8")
            .at_line(line),
        BadEncoding::ScriptNotUtf8 => RULE.warning(
            "script-not-utf8",
            "The script is not UTF-8, so cloud-init may not write it out",
        ),
        BadEncoding::Utf16 { has_header: true } => RULE.error(
            "utf16",
            "The text is UTF-16, as PowerShell's > writes it, and the guest reads only UTF-8",
        ),
        // PowerShell reads it, and needs no header.
        BadEncoding::Utf16 { has_header: false } if guest == Guest::PowerShell => return None,
        BadEncoding::Utf16 { has_header: false } => RULE.warning(
            "utf16",
            "The text is UTF-16, which neither cloud-init nor cloudbase-init reads",
        ),
        BadEncoding::Base64Twice => RULE
            .error(
                "base64-twice",
                "The payload is base64-encoded twice, and the guest decodes it only once",
            )
            .with_remedy(
                "Put plain text in stringData, or base64 in data, but not base64 in stringData.",
            ),
        BadEncoding::GzipCorrupt => RULE.error("gzip-corrupt", "The gzip does not unpack"),
        BadEncoding::GzipTwice => RULE.error(
            "gzip-twice",
            "The payload is compressed twice, and cloud-init unpacks it once",
        ),
        BadEncoding::GzipIgnition => RULE
            .error(
                "gzip-ignition",
                "The Ignition config is compressed, and Ignition does not unpack it on Azure",
            )
            .with_remedy("Store the payload uncompressed."),
        BadEncoding::GzipOnWindows => RULE
            .error(
                "gzip-on-windows",
                "The payload is gzip, which a Windows guest does not unpack on Azure",
            )
            .with_remedy("Store the payload uncompressed."),
        BadEncoding::ReadAsMail { breaks_yaml } => {
            let severity = if breaks_yaml {
                Severity::Error
            } else {
                Severity::Warning
            };
            let what = "cloud-init garbles all but ASCII, because MIME-Version in the first 4,096 bytes makes it expect mail";
            RULE.finding(severity, "read-as-mail", what).with_remedy(
                "Encode the content of the file that mentions it, and set `encoding: base64`.",
            )
        }
    })
}
