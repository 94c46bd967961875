//! What it means that a machine's Secret is not among the saved files.

use crate::model::{Facts, Source};

/// Its installer and its operators write these.
const OPENSHIFT_SECRETS: [&str; 4] = [
    "worker-user-data",
    "master-user-data",
    "arbiter-user-data",
    "windows-user-data",
];

/// People leave Secrets out of what they save,
/// so one that is not among the files may exist all the same.
pub fn source_in_files<'a>(facts: &Facts<'a>, has_other_secrets: bool) -> Source<'a> {
    let (Source::NotRead, Some(machine)) = (facts.source, facts.machine) else {
        return facts.source;
    };
    let was_read = facts.has_vm()
        || facts
            .progress()
            .any(|it| it.is_creating || !it.azure_codes.is_empty());
    let is_not_made_yet = machine.secret_name().is_none();
    let is_said_to_be_missing = facts.progress().any(|progress| progress.lacks_secret);
    // Cluster API names a config's Secret only once it is there.
    let was_made = machine.config().is_some() && machine.progress.has_status;
    let is_made_by_openshift =
        |name: &str| name.ends_with("-user-data-managed") || OPENSHIFT_SECRETS.contains(&name);
    if !machine.progress.has_status && machine.secret_name().is_some_and(is_made_by_openshift) {
        Source::MadeByCluster
    } else if is_not_made_yet
        || is_said_to_be_missing
        || (has_other_secrets && !was_read && !was_made)
    {
        Source::Missing
    } else {
        Source::NotRead
    }
}
