//! Events and records.

use bootcheck_testbed::servers::{Server, review_of};
use bootcheck_testbed::{Account, Fixture};
use serde_json::json;

use crate::{assert_says, guarded, worker};

#[test]
fn retries_on_two_replicas_leave_one_event_on_the_machine_and_one_on_its_set() {
    let (namespace, webhook) = guarded("events");
    let replica = Server::unregistered_webhook(&namespace.plane.kubeconfig(Account::Webhook), &[]);
    let fixture = namespace.prepare(namespace.in_set(worker("node").cut_at(0)));
    for _ in 0..25 {
        assert_says(
            namespace.plane.try_create(&fixture.secret, "").body,
            "[empty]",
        );
        assert_says(
            &replica.review(&review_of(&fixture.secret, false))["status"]["message"],
            "[empty]",
        );
    }
    [&webhook, &replica]
        .into_iter()
        .for_each(Server::wait_for_writes);
    let mut events: Vec<_> = namespace
        .events()
        .iter()
        .map(|event| {
            format!(
                "{} {} {}",
                event["involvedObject"]["kind"], event["type"], event["count"]
            )
        })
        .collect();
    events.sort();
    assert_eq!(
        events,
        [r#""Machine" "Warning" 2"#, r#""MachineSet" "Warning" 2"#]
    );
    assert_says(
        namespace
            .kubectl(&["describe", "machines.cluster.x-k8s.io", "node"], "")
            .stdout,
        "[empty] The payload is empty (Secret events/node).",
    );
    let table = namespace
        .kubectl(&["get", "bootstraprecords", "--no-headers"], "")
        .stdout;
    assert_eq!(
        table.split_whitespace().take(3).collect::<Vec<_>>(),
        ["node", "fail", "empty"]
    );
}

#[test]
fn a_set_that_keeps_making_refused_machines_does_not_flood() {
    let (namespace, webhook) = guarded("flood");
    let fixture = namespace.plan(Fixture::load("broken/empty"));
    namespace.plane.create(&fixture.secret);
    let mut machine = namespace.in_set(fixture).machine;
    for attempt in 0..20 {
        machine["metadata"]["name"] = json!(format!("workers-{attempt}"));
        assert_says(namespace.plane.try_create(&machine, "").body, "[empty]");
    }
    webhook.wait_for_writes();
    assert_eq!(
        (namespace.events().len(), namespace.records().len()),
        (2, 0)
    );
}

#[test]
fn a_dry_run_gets_the_same_answer_and_writes_nothing() {
    let (namespace, webhook) = guarded("dry-run");
    let fixture = namespace.prepare(worker("node"));
    namespace
        .write("create --dry-run=server", &fixture.cut_at(0).secret)
        .refused("empty");
    namespace
        .write("create --dry-run=server", &fixture.secret)
        .passed();
    assert_eq!(webhook.metric("pending_writes", ""), 0.0);
    assert_eq!(
        (namespace.events().len(), namespace.records().len()),
        (0, 0)
    );
}

#[test]
fn a_record_is_written_only_on_change_and_only_for_what_was_stored() {
    let (namespace, webhook) = guarded("records");
    let fixture = namespace.prepare(worker("node"));
    namespace.plane.create(&fixture.secret);
    let first = namespace.record("node", |status| status["verdict"] == "pass");
    namespace.release(&fixture).passed();
    // Admitted here, but never stored, as when another webhook refuses it.
    assert_eq!(
        webhook.review(&review_of(&fixture.with_token("unkept").secret, false))["allowed"],
        true
    );
    webhook.wait_for_writes();
    assert_eq!(namespace.records(), [first]);
}

#[test]
fn a_machine_that_is_made_again_under_its_name_gets_a_record_of_its_own() {
    let (namespace, _webhook) = guarded("recreated");
    let mut first = namespace.install(worker("node"));
    namespace.record("node", |status| status["verdict"] == "pass");
    first
        .objects()
        .for_each(|object| assert_eq!(namespace.plane.delete(object).status, 200));
    let second = namespace.install(worker("node").with_token("second"));
    let record = namespace.record("node", |status| {
        status["admitted"]["sha256"] == bootcheck_testbed::sha256(second.payload())
    });
    assert_eq!(
        (
            &record["spec"]["machineRef"]["uid"],
            &record["status"]["replaced"]
        ),
        (&second.machine["metadata"]["uid"], &json!(null))
    );
}
