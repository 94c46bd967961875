//! The commands that would narrow a diagnosis.

use serde::Serialize;

use super::Assessment;
use super::chain::{self, Delivery, Outcome, Stage};
use crate::finding::{Cause, Depth};
use crate::judge::{self, Guest, Header};
use crate::model::azure::{ResourceId, Vm};
use crate::model::{Facts, Identity};
use crate::text::shell_word;

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub why: &'static str,
    pub command: String,
}

/// The user's flags that a suggested command must repeat, each after a space and quoted.
#[derive(Clone, Copy, Default)]
pub struct Rerun<'a> {
    /// `--context` and `--kubeconfig`, which kubectl takes too.
    pub connection: &'a str,
    /// `-f`.
    pub files: &'a str,
    /// This run has asked Azure already.
    pub has_read_azure: bool,
}

impl Rerun<'_> {
    pub fn diagnose(self, machine: Option<&Identity>) -> String {
        let (name, namespace) = machine.map_or(("MACHINE", "NAMESPACE"), |id| (&id.name, &id.namespace));
        format!("bootcheck diagnose {} -n {}{}{}", shell_word(name), shell_word(namespace), self.files, self.connection)
    }
}

/// What a VM whose name is not known is called in a command.
const UNKNOWN: (&str, &str, &str) = ("SUBSCRIPTION", "RESOURCE_GROUP", "INSTANCE");
const ADD_GATE: &str =
    "helm upgrade bootcheck manifests/chart -n bootcheck-system --reuse-values --set gate.enabled=true";

pub fn next_steps(assessment: &Assessment, facts: &Facts, suspects: &[Stage], rerun: Rerun) -> Vec<Step> {
    let (chain, machine, mut steps) = (&assessment.chain, facts.machine.map(|machine| &machine.id), Vec::new());
    let mut step = |why, command: String| steps.push(Step { why, command });
    let cause = assessment.cause.as_ref().map(|it| it.cause);
    if suspects.len() <= 1 && cause.is_some_and(|cause| cause.depth() == Depth::Root) {
        return steps;
    }
    let is_cluster_api = facts.machine.is_some_and(|machine| machine.is_cluster_api());
    if suspects.len() > 1 && suspects.contains(&Stage::Secret) && facts.payload().is_none() {
        step(
            "To judge the Secret, run this against the management cluster:",
            Rerun { files: "", ..rerun }.diagnose(machine),
        );
    }
    if matches!(chain.vm, chain::Vm::Absent { .. }) {
        if machine.is_some() && suspects.contains(&Stage::Submission) {
            step("To see what the controller is doing:", controller_log(is_cluster_api, rerun.connection));
            step("Then:", format!("{} --evidence controller.log", rerun.diagnose(machine)));
        }
        return steps;
    }
    let is_open = suspects.contains(&Stage::Guest) || (suspects.is_empty() && chain.outcome != Outcome::Joined);
    let lacks_proof = matches!(chain.delivery(), None | Some(Delivery::Arrived));
    if is_open && chain.proof_of_delivery.is_none() && (lacks_proof || chain.outcome == Outcome::Failed) {
        let vm = vm_of(&assessment.subject, facts);
        let is_windows = matches!(facts.guest(), Some(Guest::Windows | Guest::PowerShell));
        // A VM that never provisioned has no agent to run a command.
        let has_agent = !matches!(cause, Some(Cause::ProvisioningTimedOut | Cause::VmFailed));
        if machine.is_some() && !is_windows && !rerun.has_read_azure {
            let why = if is_cluster_api {
                "To read its serial console:"
            } else {
                "To read its serial console, which OpenShift keeps only where the MachineSet sets diagnostics.boot:"
            };
            step(why, format!("{} --azure --azure-auth cli", rerun.diagnose(machine)));
        }
        let fetch = if lacks_proof && (is_windows || (has_agent && has_cloud_init(facts))) {
            let why = if has_agent {
                "To see what the guest received (this needs the VM agent):"
            } else {
                "To see what the guest received, if its agent runs after all; else take cloudbase-init.log from its OS disk:"
            };
            Some((why, run_command(&vm, is_windows), "received.txt"))
        } else if !is_windows && vm.instance.is_none() && !rerun.has_read_azure {
            let command = format!("az vm boot-diagnostics get-boot-log {} > console.log", target(&vm));
            Some(("To see what the guest said as it booted, with the Azure CLI:", command, "console.log"))
        } else {
            None
        };
        if let Some((why, command, file)) = fetch {
            step(why, command);
            step("Then:", format!("{} --evidence {file}", rerun.diagnose(machine)));
        }
    }
    if suspects.len() > 1
        && suspects.contains(&Stage::Submission)
        && facts.machine.is_some_and(|it| it.custom_data().is_none())
    {
        let why = "Only the gate sees a VM's submission. To see the next one, read docs/gate.md, add it, and recreate the machine:";
        step(why, ADD_GATE.to_owned());
    }
    steps
}

/// CAPZ's namespace depends on what installed it.
fn controller_log(is_cluster_api: bool, connection: &str) -> String {
    let source = if is_cluster_api {
        let pods = format!("kubectl get pods{connection} -A -l control-plane=capz-controller-manager");
        format!(
            "-n \"$({pods} -o 'jsonpath={{.items[0].metadata.namespace}}')\" deployment/capz-controller-manager -c manager"
        )
    } else {
        "-n openshift-machine-api deployment/machine-api-controllers -c machine-controller".to_owned()
    };
    format!("kubectl logs{connection} {source} --since=1h > controller.log")
}

fn has_cloud_init(facts: &Facts) -> bool {
    let is_other = |bytes: &[u8]| Header::of(bytes) == Some(Header::Json) || judge::is_talos(bytes);
    facts.guest() == Some(Guest::Linux)
        && facts.machine.is_none_or(|machine| machine.is_cluster_api() || machine.custom_data().is_some())
        && !facts.payload().is_some_and(|payload| is_other(payload.expose()))
}

fn vm_of(subject: &Identity, facts: &Facts) -> Vm {
    let (subscription, group, instance) = UNKNOWN;
    if let Some(vm) = facts.vms_without_node(Some(subscription), None).into_iter().next() {
        return vm;
    }
    let name = facts.azure_name().unwrap_or(if subject.kind == "VirtualMachine" { &subject.name } else { "VM" });
    let unknown = || ResourceId {
        subscription: subscription.into(),
        group: group.into(),
        is_scale_set: facts.is_pool(),
        name: name.into(),
    };
    let resource = facts.azure_id(Some(subscription)).unwrap_or_else(unknown);
    if facts.infra.is_some_and(|infra| infra.is_flexible) {
        return Vm { resource: ResourceId { is_scale_set: false, name: instance.into(), ..resource }, instance: None };
    }
    Vm { instance: resource.is_scale_set.then(|| instance.into()), resource }
}

fn target(Vm { resource, instance }: &Vm) -> String {
    let mut flags = format!("-g {} -n {}", shell_word(&resource.group), shell_word(&resource.name));
    flags.extend(instance.iter().map(|id| format!(" --instance-id {}", shell_word(id))));
    if !resource.subscription.eq_ignore_ascii_case(UNKNOWN.0) {
        flags += &format!(" --subscription {}", shell_word(&resource.subscription));
    }
    flags
}

/// Run Command returns only its last 4 kB, so it prints the size and hash instead of the data.
fn run_command(vm: &Vm, is_windows: bool) -> String {
    let (id, script) = if is_windows {
        // Stock CAPZ images keep no copy, and there the log is the evidence.
        let script = r#"$f="C:\AzureData\CustomData.bin"; if (Test-Path $f) { "customData received: " + (Get-Item $f).Length + " " + (Get-FileHash $f).Hash } else { "customData file not found"; (Select-String -Path "$env:ProgramFiles\Cloudbase Solutions\Cloudbase-Init\log\cloudbase-init.log" -Pattern "Init version|Executing plugin|userdata|template_engine|ERROR").Line | Select-Object -Last 25 }"#;
        ("RunPowerShellScript", script)
    } else {
        let script = r#"f=/var/lib/cloud/instance/user-data.txt; if [ -f $f ]; then echo customData received: $(wc -c <$f) $(sha256sum <$f); else echo customData file not found; fi"#;
        ("RunShellScript", script)
    };
    let kind = if vm.instance.is_some() { "vmss" } else { "vm" };
    let output = "--query 'value[0].message' -o tsv > received.txt";
    format!("az {kind} run-command invoke {} --command-id {id} --scripts '{script}' {output}", target(vm))
}
