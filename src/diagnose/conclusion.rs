//! Names the first stage that went wrong, or the range that is left and how to narrow it. No I/O.

use serde::Serialize;

use super::delivery::Delivery;
use crate::azure::names::ResourceId;
use crate::cluster::MachineKind;
use crate::custody;
use crate::examine::Case;
use crate::finding::{Code, Verdict};
use crate::payload::{Guest, Header};
use crate::report::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Secret,
    Submission,
    Delivery,
    Guest,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub why: &'static str,
    pub command: String,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// The config that declares the payload.
    pub declared: Option<String>,
    /// Set when only one suspect is left.
    pub first_fault: Option<Stage>,
    pub suspects: Vec<Stage>,
    pub summary: String,
    pub next_steps: Vec<Step>,
}

pub struct Facts<'a> {
    pub case: &'a Case<'a>,
    pub outcome: &'a Outcome,
    pub delivery: Delivery,
    pub guest: Option<Guest>,
    pub resource: Option<ResourceId>,
}

const LOOK_ELSEWHERE: &str =
    "Look at the image, the network path to the API server, and the VM's load balancer membership.";

pub fn conclude(facts: &Facts) -> Diagnosis {
    let (suspects, summary) = narrow(facts);
    Diagnosis {
        declared: facts.case.config.map(|config| format!("{} {}", config.provider.kind, config.name)),
        first_fault: suspects.first().copied().filter(|_| suspects.len() == 1),
        next_steps: next_steps(facts, &suspects),
        suspects,
        summary,
    }
}

fn narrow(facts: &Facts) -> (Vec<Stage>, String) {
    use Stage::{Guest, Secret, Submission};
    let Facts { case, outcome, delivery, .. } = facts;
    let errors = || outcome.findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.code);
    let has_error = |codes: &[Code]| errors().any(|code| codes.contains(&code));
    let forwarded = custody::observed_submission(case).filter(|submitted| submitted.forwarded);
    let controller = match case.machine.map(|machine| machine.kind) {
        Some(MachineKind::Machine | MachineKind::MachinePool) => "CAPZ",
        _ => "the controller",
    };
    let is_failing = outcome.verdict() == Verdict::Fail;
    let (suspects, summary) = if errors().any(Code::is_about_payload) {
        (
            vec![Secret],
            "The first fault is in the Secret: the data was bad before it was sent. The cluster's owner can fix it."
                .to_owned(),
        )
    } else if has_error(&[Code::SubmittedEmpty, Code::SubmittedTruncated, Code::SubmittedDiffers]) {
        (vec![Submission], "The first fault is in the submission: the Secret is sound, but CAPZ sent other bytes. Azure is not to blame.".to_owned())
    } else if has_error(&[Code::NeverSubmitted, Code::VmLeftover]) {
        (
            vec![Submission],
            format!(
                "The first fault is in the submission: the Secret is sound, but {controller} has not created a VM from it."
            ),
        )
    } else if *delivery == Delivery::Damaged && forwarded.is_some() {
        (vec![Stage::Delivery], "The first fault is in Azure's delivery: the gate saw CAPZ send the data whole, and the guest did not get it so. Azure support can likely fix it; give them this report.".to_owned())
    } else if *delivery == Delivery::Damaged && case.payload().is_some() {
        (
            vec![Submission, Stage::Delivery],
            format!(
                "The Secret is sound and the guest did not get it whole. The submission was not observed, so either {controller} or Azure's delivery lost it."
            ),
        )
    } else if *delivery == Delivery::Damaged {
        (
            vec![Secret, Submission, Stage::Delivery],
            "The guest did not get its data whole. It was lost in the Secret, the submission or Azure's delivery."
                .to_owned(),
        )
    } else if *delivery >= Delivery::SameLength {
        let proof = match delivery {
            Delivery::Whole => "The bytes reached the guest whole: length and hash match.",
            _ => "The guest received as many bytes as were sent; a log cannot prove the hash.",
        };
        match case.machine.is_some_and(|machine| machine.progress.nodes > 0) && !is_failing {
            true => (vec![], format!("{proof} Its node has joined.")),
            false if is_failing => {
                (vec![Guest], format!("{proof} The first fault is in the guest or beyond it. {LOOK_ELSEWHERE}"))
            }
            false => (vec![], format!("{proof} If the node does not join, the data is not why. {LOOK_ELSEWHERE}")),
        }
    } else if !is_failing {
        let summary = match delivery {
            _ if case.machine.is_some_and(|machine| machine.progress.nodes > 0) => {
                "No fault was found, and a node has joined."
            }
            Delivery::Arrived => {
                "No fault was found. Data reached the guest, but this evidence does not show that it was all of it."
            }
            _ => "No fault was found in what was observed. What the guest received was not.",
        };
        (vec![], summary.to_owned())
    } else if forwarded.is_some() {
        (
            vec![Stage::Delivery, Guest],
            "The Secret is sound and CAPZ sent it whole. What is left is Azure's delivery or the guest.".to_owned(),
        )
    } else if case.payload().is_some() {
        (
            vec![Submission, Stage::Delivery, Guest],
            format!(
                "The Secret is sound. What is left is the submission, Azure's delivery or the guest. If the node's copy matches, the data is not why. {LOOK_ELSEWHERE}"
            ),
        )
    } else {
        (vec![Secret, Submission, Stage::Delivery, Guest], "This evidence shows the failure but not its cause: the Secret, the submission, Azure's delivery and the guest are all left.".to_owned())
    };
    (suspects, summary)
}

fn next_steps(facts: &Facts, suspects: &[Stage]) -> Vec<Step> {
    let (case, mut steps) = (facts.case, Vec::new());
    let mut step = |why, command: String| steps.push(Step { why, command });
    let id = case.machine.map(|machine| &machine.id);
    let diagnose = id.map_or("bootcheck diagnose MACHINE -n NAMESPACE".to_owned(), |id| {
        format!("bootcheck diagnose {} -n {}", id.name, id.namespace)
    });
    let is_cluster_api = case.machine.is_some_and(|machine| machine.infra.is_some());
    let has_joined = case.machine.is_some_and(|machine| machine.progress.nodes > 0);
    if suspects.len() > 1 && suspects.contains(&Stage::Secret) {
        step("To judge the Secret, run this against the management cluster:", format!("{diagnose} --evidence FILE"));
    }
    if facts.outcome.has(Code::NeverSubmitted) {
        let controller = match is_cluster_api {
            true => "-n capz-system deployment/capz-controller-manager -c manager",
            false => "-n openshift-machine-api deployment/machine-api-controllers -c machine-controller",
        };
        step("To see what the controller is doing:", format!("kubectl logs {controller} --since=1h"));
    }
    if facts.delivery <= Delivery::Arrived && (suspects.contains(&Stage::Guest) || (suspects.is_empty() && !has_joined))
    {
        let (why, command, file) = fetch_evidence(facts);
        step(why, command);
        step("Then:", format!("{diagnose} --evidence {file}"));
    }
    if suspects.len() > 1 && suspects.contains(&Stage::Submission) && is_cluster_api {
        if let Some(id) = id.filter(|_| case.machine.is_some_and(|machine| !machine.kind.is_single())) {
            step(
                "To see what the scale set was sent:",
                format!("bootcheck audit -n {} --azure --azure-auth cli", id.namespace),
            );
        }
        let command = "kubectl apply -f manifests/gate/rbac.yaml && kubectl -n capz-system patch deployment capz-controller-manager --patch-file manifests/gate/patch.yaml";
        step(
            "Only the gate sees a VM's submission. To see the next one, add it and then recreate the machine:",
            command.to_owned(),
        );
    }
    steps
}

/// Why, the command, and the file that it leaves.
fn fetch_evidence(facts: &Facts) -> (&'static str, String, &'static str) {
    let fallback =
        if facts.outcome.subject.kind == "VirtualMachine" { facts.outcome.subject.name.as_str() } else { "VM" };
    let (group, name) = facts.resource.as_ref().map_or(("RESOURCE_GROUP", fallback), |id| (&id.group, &id.name));
    let target = match facts.resource.as_ref().is_some_and(|id| id.is_scale_set) {
        true => format!("az vmss run-command invoke -g {group} -n {name} --instance-id INSTANCE"),
        false => format!("az vm run-command invoke -g {group} -n {name}"),
    };
    // Run Command returns only its last 4 kB, so it prints the size and hash instead of the data.
    let output = "--query 'value[0].message' -o tsv > received.txt";
    let is_ignition = facts.case.payload().is_some_and(|payload| Header::of(payload.expose()) == Some(Header::Json));
    let why = "To see what the guest received (this needs the VM agent; without it, take the log or the data from the OS disk):";
    match facts.guest {
        Some(Guest::Windows | Guest::PowerShell) => {
            let script = r#"$f="C:\AzureData\CustomData.bin"; "customData received: " + [long](Get-Item $f).Length + " " + (Get-FileHash $f).Hash"#;
            (why, format!("{target} --command-id RunPowerShellScript --scripts '{script}' {output}"), "received.txt")
        }
        Some(Guest::Linux) if !is_ignition => {
            let script =
                "f=/var/lib/cloud/instance/user-data.txt; echo customData received: $(wc -c <$f) $(sha256sum <$f)";
            (why, format!("{target} --command-id RunShellScript --scripts '{script}' {output}"), "received.txt")
        }
        _ => (
            "To see what the guest said as it booted:",
            format!("az vm boot-diagnostics get-boot-log -g {group} -n {name} > console.log"),
            "console.log",
        ),
    }
}
