use crate::finding::{Field, Finding, Rule, Topic};
use crate::payload::ignition::container_linux;
use crate::payload::ignition::schema::{self, Mismatch, Schema, Violation};
use crate::predict::Forecast;
use crate::rules::check::{Check, Subject};
use crate::syntax::yaml::LoadError;

pub const RULE: &Rule = &Rule {
    code: "ignition-invalid",
    topic: Topic::Guest,
    summary: "Ignition does not accept a field",
    detail: "Ignition stops the boot on a field of the wrong type, on a mode that is out of \
        range, and on a unit or a drop-in whose name has the wrong ending. A KubeadmConfig's \
        additionalConfig is a Container Linux Config, not Butane, and the controller refuses \
        the same in it. An unknown key is skipped, which is a warning unless `strict` is set.",
    confirmed_by: Some(
        "`ignition-validate` 2.14, Flatcar's library for spec 2.3, and Cluster \
        API 1.13's bootstrap code",
    ),
    remedy: "Fix the field.",
};

pub const CHECKS: &[Check] = &[
    Check::Document(check_payload),
    Check::Config(check_additional_config),
];

const ADDITIONAL_CONFIG: &str = "ignition.containerLinuxConfig.additionalConfig";
/// Keys of Butane that a Container Linux Config lacks where Butane has them.
const BUTANE_KEYS: &str = "boot_device compression contents_local device format kernel_arguments luks merge \
    size_mib source ssh_authorized_keys_local start_mib trees variant wipe_filesystem with_mount_unit";
const NOT_BUTANE: &str = "Cluster API reads a Container Linux Config, not Butane. Leave out variant and version, \
    and write contents.remote.url for contents.source.";
const DECIMAL_MODE: &str = "Write a mode in decimal: 420 for 0644, and 493 for 0755.";

/// What is wrong with one field.
struct Words {
    case: &'static str,
    what: String,
    remedy: &'static str,
}

fn check_payload(subject: &Subject) -> Vec<Finding> {
    let (Some(config), Some(_)) = (&subject.document.ignition, &subject.document.setup) else {
        return Vec::new();
    };
    let major = config.version.major;
    let minor = config.version.minor;
    // Our schemas begin with 2.2.
    if major == 2 && minor < 2 {
        return Vec::new();
    }
    let finding = |violation: Violation| {
        let Words { case, what, remedy } = words(&violation);
        let finding = match violation.mismatch {
            Mismatch::UnknownKey(_) => {
                RULE.warning(case, format!("Ignition skips a setting: {what}"))
            }
            _ => RULE.error(case, format!("Ignition stops the boot: {what}")),
        };
        finding
            .with_remedy(remedy)
            .at(Field::Named(violation.place))
    };
    schema::violations(&config.json, Schema::Ignition { major, minor })
        .into_iter()
        .map(finding)
        .collect()
}

fn check_additional_config(forecast: &Forecast) -> Vec<Finding> {
    let Some(text) = &forecast.additional_config else {
        return Vec::new();
    };
    let is_strict = *forecast.spec.ignition.container_linux_config.strict;
    let findings = match container_linux::violations(text) {
        Ok(violations) => violations
            .into_iter()
            .map(|violation| in_additional_config(violation, is_strict))
            .collect(),
        Err(LoadError::Invalid { reason, line, .. }) => {
            let what = format!(
                "No payload may be rendered, because the additional config is not YAML: {reason}"
            );
            vec![RULE.warning("additional-yaml", what).at_line(line)]
        }
        Err(LoadError::TooComplex) => Vec::new(),
    };
    findings
        .into_iter()
        .map(|finding| finding.in_field(ADDITIONAL_CONFIG))
        .collect()
}

fn in_additional_config(violation: Violation, is_strict: bool) -> Finding {
    let Words {
        case,
        mut what,
        mut remedy,
    } = words(&violation);
    let butane_key = match &violation.mismatch {
        Mismatch::UnknownKey(key) => BUTANE_KEYS.split(' ').find(|known| known == key),
        _ => ["version", "append"]
            .into_iter()
            .find(|key| violation.place.ends_with(key)),
    };
    if let Some(key) = butane_key {
        what = format!("`{key}` is Butane's");
        remedy = NOT_BUTANE;
    }
    let finding = match violation.mismatch {
        Mismatch::UnknownKey(_) if !is_strict => {
            RULE.warning(case, format!("The controller skips a setting: {what}"))
        }
        _ => RULE.error(case, format!("No payload is rendered: {what}")),
    };
    finding
        .with_remedy(remedy)
        .at(Field::Named(violation.place))
}

fn words(violation: &Violation) -> Words {
    let place = violation.place.as_str();
    match violation.mismatch {
        Mismatch::WrongType(expected) => Words {
            case: "type",
            what: format!("{place} is not {expected}"),
            remedy: if place.ends_with("mode") {
                DECIMAL_MODE
            } else {
                RULE.remedy
            },
        },
        Mismatch::UnknownKey(_) => Words {
            case: "unknown-key",
            what: format!(
                "{} has an unknown key",
                if place.is_empty() {
                    "the top level"
                } else {
                    place
                }
            ),
            remedy: "Check its spelling, and that this version of the format has it.",
        },
        Mismatch::Quoted => Words {
            case: "quoted",
            what: format!("{place} is in quotes, which makes it a string"),
            remedy: "Remove the quotes.",
        },
        Mismatch::UnitName => Words {
            case: "unit-name",
            what: format!("{place} has no unit type"),
            remedy: "End it in .service, or in another type of unit.",
        },
        Mismatch::DropInName => Words {
            case: "drop-in-name",
            what: format!("{place} does not end in .conf"),
            remedy: "End it in .conf.",
        },
        Mismatch::Mode => Words {
            case: "mode",
            what: format!("{place} is out of range"),
            remedy: DECIMAL_MODE,
        },
    }
}
