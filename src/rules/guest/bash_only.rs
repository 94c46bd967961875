use crate::finding::{Finding, Rule, Topic};
use crate::payload::boot::{Mishap, Outcome};
use crate::rules::check::{Check, Subject};
use crate::rules::wording::{CLOUD_INIT, at_command, command_at};

pub const RULE: &Rule = &Rule {
    code: "bash-only",
    topic: Topic::Guest,
    summary: "A command needs bash, and runs under /bin/sh",
    detail: "cloud-init runs commands with /bin/sh, which is dash on Ubuntu and Debian, and \
        bash on most other images. A #! line within a command is only a comment. This depends \
        on the image, so it is only ever a warning. Ignition's script is bash, and has no such \
        fault.",
    confirmed_by: Some(CLOUD_INIT),
    remedy: "Write it in POSIX sh, or put it in a file that begins with #!/bin/bash and run \
        that.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    subject.mishaps().iter().filter_map(finding).collect()
}

fn finding(mishap: &Mishap) -> Option<Finding> {
    let finding = match mishap.outcome {
        Outcome::KubeadmUnreachedInDash => RULE.warning(
            "syntax",
            "kubeadm never runs where /bin/sh is dash, as on Ubuntu, because a command has syntax that only bash takes",
        ),
        Outcome::NeedsBash => {
            let what =
                format!("{} needs bash, and fails where /bin/sh is dash, as on Ubuntu", command_at(&mishap.place));
            RULE.warning("command", what)
        }
        _ => return None,
    };
    Some(at_command(finding, &mishap.place))
}
