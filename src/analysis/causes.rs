//! Of all that the objects, Azure and the logs show, the one cause that explains the most.

use super::chain::{Chain, Delivery, Stored, Submission, Vm};
use super::{Context, progress};
use crate::finding::{Cause, Code, Depth, Explanation, Finding, Location};
use crate::model::Facts;
use crate::model::evidence::{Evidence, Sign};
use crate::signatures::azure;

fn explanation(evidence: &Evidence, sign: &Sign) -> Explanation {
    let location = Some(Location { file: evidence.file.clone(), line: sign.line });
    Explanation { location, ..Explanation::new(sign.cause, sign.detail.as_deref()) }
}

/// What the node's logs show, the most telling first. A guest that got bad bytes is bound to fail, and is not to blame.
pub fn on_node(context: &Context, chain: &Chain) -> Vec<Explanation> {
    let of_node = || context.evidence.iter().filter(|evidence| evidence.is_from_node);
    // A pool's logs may be of several instances.
    let has_succeeded =
        !chain.is_pool && of_node().any(|it| it.success.is_some()) && !of_node().any(|it| it.has_kubeadm_failed);
    let signs = of_node().flat_map(|evidence| evidence.signs.iter().map(move |sign| (evidence, sign)));
    let counts = |(evidence, sign): &(&&Evidence, &Sign)| {
        !has_succeeded
            || (sign.cause.depth() == Depth::Root && (evidence.success.is_some() || outlasts_kubeadm(sign.cause)))
    };
    let mut found: Vec<_> = signs.filter(counts).map(|(evidence, sign)| explanation(evidence, sign)).collect();
    // That a program is not healthy says less than any other symptom.
    found.sort_by_key(|it| {
        (
            it.cause.depth(),
            matches!(it.cause, Cause::KubeletUnhealthy | Cause::ControlPlaneUnhealthy),
            it.cause == Cause::CommandsFailed,
        )
    });
    let mut causes = Vec::new();
    found.retain(|it| {
        let is_new = (causes.is_empty() || it.cause.depth() == Depth::Root) && !causes.contains(&it.cause);
        causes.push(it.cause);
        is_new && chain.delivery() != Some(Delivery::Damaged)
    });
    found
}

/// These programs may fail after kubeadm has finished.
fn outlasts_kubeadm(cause: Cause) -> bool {
    use Cause::*;
    matches!(cause, KubeletFlag | KubeletLabel | KubeletSwap | KubeletConfig | ControlPlaneFlag | FeatureGateUnknown)
}

/// `log` is such as "The node's log".
pub fn finding(code: Code, log: &str, explanation: &Explanation) -> Finding {
    let finding = Finding::error(code, explanation.cause.as_str(), format!("shows that {}", explanation.clause()));
    let mut finding = finding.about(log).with_remedy(explanation.cause.remedy());
    finding.location.clone_from(&explanation.location);
    finding
}

/// What the controllers say of this machine, in its conditions or in their logs.
pub fn of_controllers(facts: &Facts, context: &Context) -> Vec<Explanation> {
    let source = facts.config.and_then(|config| config.missing_source.as_ref()).map(|name| format!("Secret {name}"));
    let in_conditions = facts
        .progress()
        .flat_map(|progress| &progress.causes)
        .filter(|it| **it != Cause::FileSourceMissing || source.is_none());
    let mut found: Vec<_> = in_conditions.map(|cause| Explanation::new(*cause, None)).collect();
    found.extend(source.map(|source| Explanation::new(Cause::FileSourceMissing, Some(&source))));
    let names =
        facts.machine.map(|it| [Some(&it.id.name), it.infra().map(|it| &it.name), it.config().map(|it| &it.name)]);
    let is_its_own = |sign: &&Sign| match (&sign.about, names) {
        (Some(name), Some(names)) => names.contains(&Some(name)) || facts.is_named_in_azure(name),
        (Some(name), None) => context.reported.iter().all(|(it, _)| it.vm.as_ref().is_none_or(|vm| vm == name)),
        (None, _) => context.is_only_subject,
    };
    for evidence in context.evidence.iter().filter(|evidence| !evidence.is_from_node) {
        // Its latest word first.
        found.extend(evidence.signs.iter().rev().filter(is_its_own).map(|sign| explanation(evidence, sign)));
    }
    found
}

/// For a machine that has failed, or waited too long.
pub fn explain(facts: &Facts, context: &Context, chain: &Chain, on_node: &[Explanation]) -> Explanation {
    let of_data = if chain.delivery() == Some(Delivery::Damaged)
        || chain.submitted.as_deref().is_some_and(Submission::is_loss)
    {
        Some(Explanation::new(Cause::DataLost, None))
    } else {
        let code = chain.given_fault().filter(|_| !matches!(chain.vm, Vm::Absent { answer: Some(_) }));
        (code.is_some() || chain.admitted.is_refused).then(|| Explanation::new(Cause::BadData, code.map(Code::as_str)))
    };
    let leftover = progress::leftover(facts, context).map(|_| Explanation::new(Cause::LeftoverVm, None));
    let success = context.evidence.iter().find_map(|evidence| Some((evidence, evidence.success?)));
    let not_seen = success.map(|(evidence, line)| {
        explanation(evidence, &Sign { cause: Cause::NodeNotSeen, line, detail: None, about: None })
    });
    let codes = progress::azure_codes(facts, context);
    let of_azure = codes.iter().filter_map(|code| Some(Explanation::new(azure::cause_of(code)?, Some(code))));
    // Once there is a VM, an earlier refusal is past.
    let outside = of_controllers(facts, context).into_iter().chain(of_azure);
    let outside = outside.filter(|it| chain.vm != Vm::Present || chain.is_pool || is_verdict_on_vm(it.cause));
    let is_failed = |progress: &crate::model::Progress| progress.vm_failed;
    let last_resort = match (&chain.vm, &chain.stored) {
        _ if facts.progress().any(is_failed) || facts.instances.iter().any(|(_, it)| is_failed(&it.progress)) => {
            Cause::VmFailed
        }
        (Vm::Absent { answer: Some(_) }, _) => Cause::AzureRefused,
        (Vm::Absent { .. }, _) if facts.progress().any(|progress| progress.is_given_up) => Cause::SpecInvalid,
        (Vm::Absent { .. }, Stored::Missing) => Cause::NoSecret,
        (Vm::Absent { .. }, _) => Cause::NoVm,
        _ if !context.reported.is_empty() => Cause::VmFailed,
        _ => Cause::NoNode,
    };
    // The first of the deepest counts. A line of the node's that is not understood still says more than Azure's timeout.
    let all = leftover.into_iter().chain(of_data).chain(on_node.iter().cloned()).chain(not_seen).chain(outside);
    let depth = |it: &Explanation| {
        if it.location.is_some() && on_node.contains(it) {
            it.cause.depth().min(Depth::Symptom)
        } else {
            it.cause.depth()
        }
    };
    let best = all.min_by_key(depth).filter(|it| depth(it) <= last_resort.depth());
    best.unwrap_or(Explanation::new(last_resort, None))
}

/// Whether it shows the guest at fault, whatever became of the data.
pub fn clears_the_data(cause: Cause) -> bool {
    matches!(cause, Cause::NoDataSource | Cause::NoBootNetwork | Cause::KubeadmMissing)
}

/// Azure's word on a VM that exists, which says nothing of what its guest did.
pub fn is_verdict_on_vm(cause: Cause) -> bool {
    use Cause::*;
    matches!(cause, ProvisioningTimedOut | ProvisioningError | ExtensionFailed | VmFailed | AzureFault)
}
