//! Reads a VM's state and console, for as long as they may say more.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::azure::evidence::from_azure;
use kube::runtime::controller::Action;
use tokio::time::Instant;

use super::case::pause;
use super::leader::Leader;
use super::store::Lookup;
use crate::metrics;

const WAIT_FOR_LIST: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(3_600);

pub async fn reconcile(leader: Arc<Leader>, key: String) -> Action {
    let began = Instant::now();
    let next = leader
        .with_case(&key, |case| {
            case.azure.are_wanted.then_some(case.azure.next)
        })
        .flatten();
    let (Some(arm), Some(next)) = (&leader.monitor.azure, next) else {
        return Action::await_change();
    };
    if began < next {
        return Action::requeue(next - began);
    }
    let found = leader.state().store.snapshot(&key);
    let snapshot = match found {
        Lookup::Found(snapshot) => snapshot,
        Lookup::NotListedYet => return Action::requeue(WAIT_FOR_LIST),
        Lookup::Gone => return Action::await_change(),
    };
    let subscription = leader.monitor.args.azure.azure_subscription.as_deref();
    let found = from_azure(arm, &snapshot.facts(), subscription).await;
    metrics::count_azure_read(found.lookup.is_ok() && found.unread.is_empty());

    leader.with_case(&key, |case| {
        // The pool's instances have changed meanwhile.
        if case.azure.since > began {
            return;
        }
        // What a console showed stays true when it can no longer be read.
        let had_console = case
            .azure
            .found
            .as_ref()
            .is_some_and(|earlier| !earlier.consoles.is_empty());
        if !had_console || !found.consoles.is_empty() {
            case.azure.found = Some(Arc::new(found));
        }
        case.azure.last = Some(began);
        if case.deleted.is_none() {
            case.azure.next = Instant::now() + pause(case.azure.since, LONGEST_PAUSE);
        }
        case.next_look = began;
    });
    // The look asks for the next read, if one is wanted.
    leader.looks.add(&key);
    Action::await_change()
}
