//! Replays what the real controllers sent, from `tests/corpus/wire`.

use bootcheck_testbed::azure::{Azure, captured};
use bootcheck_testbed::{Fixture, Namespace, repository};
use serde_json::{Value, json};

use crate::{assert_gate_refused, gate_for, guarded};

/// Brings the stored object to the state in a captured review, with this API server's UIDs.
fn store(namespace: &Namespace, captured: &Value) -> Value {
    let mut object = namespace.adopt(captured.clone());
    let known = |owner: &Value| {
        let named = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "metadata": {"name": owner["name"], "namespace": namespace.name}});
        let mut owner = owner.clone();
        namespace
            .plane
            .get(&named)
            .inspect(|stored| owner["uid"] = stored["metadata"]["uid"].clone());
        owner
    };
    object["metadata"]["ownerReferences"] = captured["metadata"]["ownerReferences"]
        .as_array()
        .into_iter()
        .flatten()
        .map(known)
        .collect();
    let reply = match namespace.plane.get(&object) {
        Some(_) => namespace.plane.try_patch(&object, "", &object),
        None => namespace.plane.try_create(&object, ""),
    };
    let warnings = reply
        .headers
        .get_all("warning")
        .iter()
        .map(|warning| warning.to_str().unwrap());
    assert!(
        reply.status < 300 && !warnings.into_iter().any(|warning| warning.contains("\"[")),
        "{reply:?}"
    );
    reply.json()
}

#[test]
fn the_captured_reviews_pass_and_the_captured_requests_reach_azure_unchanged() {
    // The cluster of the namespace `demo` has the captures' resource group.
    let (namespace, webhook) = guarded("demo");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let lines =
        std::fs::read_to_string(repository("tests/corpus/wire/admission-reviews.jsonl")).unwrap();
    let reviews: Vec<Value> = lines
        .replace("\"namespace\":\"default\"", "\"namespace\":\"demo\"")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(reviews.len(), 35);
    let of_payloads = || {
        webhook.metric("decisions_total", "")
            - webhook.metric("decisions_total", "source=\"template\"")
    };
    let pool = Fixture::load("sound/linux-pool");
    let before = of_payloads();
    for request in reviews.iter().map(|review| &review["request"]) {
        let mut object = request["object"].clone();
        // Set only once Azure has answered, and that comes below.
        object.pointer_mut("/spec/providerID").map(Value::take);
        store(&namespace, &object);
        // The capture has only the MachinePool's and the Secret's reviews of the pool.
        if object["kind"] == "MachinePool" && request["operation"] == "CREATE" {
            [&pool.infra, &pool.config]
                .map(|object| store(&namespace, object))
                .into_iter()
                .for_each(drop);
        }
    }
    // For each of the two: its Secret, and the update that names it.
    assert_eq!(of_payloads() - before, 4.0);
    for review in &reviews {
        assert_eq!(
            webhook.review(review),
            json!({"uid": review["request"]["uid"], "allowed": true})
        );
    }

    for file in ["sound/linux-worker", "sound/windows-worker"] {
        namespace.install(Fixture::load(file));
    }
    for (capture, machine) in [
        ("put-vm-linux", "linux-worker"),
        ("put-vm-windows", "windows-worker"),
        ("put-vm-shortened-name", "demo-md-win-txnmf-dcbjn"),
        ("put-scale-set", "demo-mp-0"),
    ] {
        let request = captured(capture);
        assert_eq!(gate.put(&request).status, 200, "{capture}");
        let seen = azure.seen().pop().unwrap();
        assert_eq!(
            (&json!(seen.path), &seen.body[..]),
            (&request["path"], request["body"].to_string().as_bytes())
        );
        assert_eq!(seen.headers["authorization"], "Bearer capz");
        namespace.record(machine, |status| {
            status["submitted"].is_object()
                && status["submitted"]["sha256"] == status["admitted"]["sha256"]
        });
    }
    assert_gate_refused(&gate.put(&captured("put-vm-empty")), "submitted-empty");
    assert_eq!(azure.seen().len(), 4);
}
