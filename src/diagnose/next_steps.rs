//! The commands that would narrow a diagnosis. No I/O.

use serde::Serialize;

use super::conclusion::{Facts, Stage, has_joined};
use super::delivery::Delivery;
use crate::finding::Code;
use crate::payload::{Guest, Header};

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub why: &'static str,
    pub command: String,
}

pub fn next_steps(facts: &Facts, suspects: &[Stage]) -> Vec<Step> {
    let (case, mut steps) = (facts.case, Vec::new());
    let mut step = |why, command: String| steps.push(Step { why, command });
    let id = case.machine.map(|machine| &machine.id);
    let diagnose = id.map_or("bootcheck diagnose MACHINE -n NAMESPACE".to_owned(), |id| {
        format!("bootcheck diagnose {} -n {}", id.name, id.namespace)
    });
    let is_cluster_api = case.machine.is_some_and(|machine| machine.infra.is_some());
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
    if facts.delivery <= Delivery::Arrived
        && (suspects.contains(&Stage::Guest) || (suspects.is_empty() && !has_joined(case)))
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
        let command = r#": "${REGISTRY:?}" && kubectl apply -f manifests/gate/rbac.yaml && kubectl -n capz-system patch deployment capz-controller-manager --patch "$(sed "s|registry.example.com|$REGISTRY|" manifests/gate/patch.yaml)""#;
        step(
            "Only the gate sees a VM's submission. To see the next one, read \"The gate\" in docs/install.md, add it with your REGISTRY, and recreate the machine:",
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
