//! The commands that would narrow a diagnosis.

use serde::Serialize;

use super::chain::{Chain, Delivery, Outcome, Stage, Vm};
use crate::judge::{Guest, Header};
use crate::model::{Facts, Identity};
use crate::text::shell_word;

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub why: &'static str,
    pub command: String,
}

pub fn next_steps(subject: &Identity, facts: &Facts, chain: &Chain, suspects: &[Stage]) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut step = |why, command: String| steps.push(Step { why, command });
    let (name, namespace) = facts.machine.map_or(("MACHINE", "NAMESPACE"), |it| (&it.id.name, &it.id.namespace));
    let (name, namespace) = (shell_word(name), shell_word(namespace));
    let diagnose = format!("bootcheck diagnose {name} -n {namespace}");
    let is_cluster_api = facts.machine.is_some_and(|machine| machine.is_cluster_api());
    if suspects.len() > 1 && suspects.contains(&Stage::Secret) && facts.payload().is_none() {
        step("To judge the Secret, run this against the management cluster:", diagnose.clone());
    }
    if matches!(chain.vm, Vm::Absent { .. }) {
        if facts.machine.is_some() && suspects.contains(&Stage::Submission) {
            let controller = if is_cluster_api {
                "-n capz-system deployment/capz-controller-manager -c manager"
            } else {
                "-n openshift-machine-api deployment/machine-api-controllers -c machine-controller"
            };
            step("To see what the controller is doing:", format!("kubectl logs {controller} --since=1h"));
        }
        return steps;
    }
    let is_open = suspects.contains(&Stage::Guest) || (suspects.is_empty() && chain.outcome != Outcome::Joined);
    if is_open && !chain.kubeadm_ran && matches!(chain.delivery(), None | Some(Delivery::Arrived)) {
        let (why, command, file) = fetch_evidence(subject, facts);
        step(why, command);
        step("Then:", format!("{diagnose} --evidence {file}"));
    }
    if suspects.len() > 1 && suspects.contains(&Stage::Submission) && is_cluster_api {
        if facts.is_pool() {
            step(
                "To see what the scale set was sent:",
                format!("bootcheck audit -n {namespace} --azure --azure-auth cli"),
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
fn fetch_evidence(subject: &Identity, facts: &Facts) -> (&'static str, String, &'static str) {
    let resource = facts.azure_id(Some("unknown"));
    let fallback = facts.azure_name().unwrap_or(if subject.kind == "VirtualMachine" { &subject.name } else { "VM" });
    let (group, name) = resource.as_ref().map_or(("RESOURCE_GROUP", fallback), |id| (&id.group, &id.name));
    let (group, name) = (shell_word(group), shell_word(name));
    let target = if facts.is_pool() {
        format!("az vmss run-command invoke -g {group} -n {name} --instance-id INSTANCE")
    } else {
        format!("az vm run-command invoke -g {group} -n {name}")
    };
    // Run Command returns only its last 4 kB, so it prints the size and hash instead of the data.
    let output = "--query 'value[0].message' -o tsv > received.txt";
    let is_ignition = facts.payload().is_some_and(|payload| Header::of(payload.expose()) == Some(Header::Json));
    let why = "To see what the guest received (this needs the VM agent; without it, take the log or the data from the OS disk):";
    match facts.guest() {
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
