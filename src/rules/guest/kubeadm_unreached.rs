use crate::finding::{Doubt, Finding, Rule, Topic};
use crate::payload::boot::{Mishap, Outcome};
use crate::rules::check::{Check, Subject};
use crate::rules::wording::{CLOUD_INIT, at_command, shell_fault};

pub const RULE: &Rule = &Rule {
    code: "kubeadm-unreached",
    topic: Topic::Guest,
    summary: "The commands never get as far as kubeadm",
    detail: "On Linux all commands run as one script. An open quote, here-document, `if` or \
        loop, a syntax error, a trailing backslash, or an unconditional `exit` or `exec` in \
        one of them takes kubeadm's command with it. This is an error when it holds for both \
        dash and bash. A reboot before kubeadm is a warning. So is a command after `set -e` that needs a \
        unit or a program which some images lack.",
    confirmed_by: Some(CLOUD_INIT),
    remedy: "Fix the command.",
};

pub const CHECKS: &[Check] = &[Check::Document(check), Check::Document(check_set_e)];

fn check(subject: &Subject) -> Vec<Finding> {
    subject.mishaps().iter().filter_map(finding).collect()
}

fn check_set_e(subject: &Subject) -> Vec<Finding> {
    let Some(stopper) = subject
        .boot
        .and_then(|boot| boot.stoppers.may_end_script.as_ref())
    else {
        return Vec::new();
    };
    let what = format!(
        "kubeadm never runs on an image without {}, because `set -e` ends the script there",
        stopper.needs
    );
    let finding = RULE
        .warning("set-e", what)
        .with_remedy("Add `|| true` to that command.");
    vec![at_command(finding, &stopper.place)]
}

fn finding(mishap: &Mishap) -> Option<Finding> {
    let finding = match mishap.outcome {
        Outcome::KubeadmUnreached {
            reason,
            may_run_another_way,
        } => {
            let fault = shell_fault(reason);
            let what = format!("kubeadm never runs, because a command {}", fault.does);
            let mut finding = RULE.error(fault.case, what).with_remedy(fault.remedy);
            if may_run_another_way {
                finding.cast_doubt(Doubt::MayRunAnotherWay);
            }
            finding
        }
        Outcome::RebootBeforeKubeadm => RULE
            .warning(
                "reboot",
                "A command shuts down or reboots before kubeadm, and the commands do not run again",
            )
            .with_remedy("Reboot after kubeadm, or put the change in the image."),
        _ => return None,
    };
    Some(at_command(finding, &mishap.place))
}
