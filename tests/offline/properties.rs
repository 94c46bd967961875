//! Seeded properties of the judge on damaged payloads.

use bootcheck::finding::has_error;
use bootcheck::judge::judge;
use bootcheck::judge::{Occasion, examine_stored};
use bootcheck::model::Input;
use bootcheck::model::{Fleet, Origin};
use bootcheck::payload::Guest;
use bootcheck_testbed::{Fixture, sha256};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const MARKER: &str = "s3cr3tMARKER";
const FRAGMENTS: [&str; 22] = [
    "{{", "}}", "{%", "%}", "{#", ": ", "- ", "\n", "\t", "\"", "'", "&", "*", "!", "[", "{", "|",
    "\\", "\0", ".", "\n---\n", "%",
];

fn damaged_payloads() -> impl Strategy<Value = Vec<u8>> {
    let files = [
        "linux-every-field",
        "windows-worker",
        "flatcar-worker",
        "multipart",
        "yaml-only-after-jinja",
        "openshift-powershell",
    ];
    let payloads: Vec<_> = files
        .iter()
        .map(|file| Fixture::load(&format!("sound/{file}")).payload())
        .collect();
    let edits = prop::collection::vec(
        (
            any::<Index>(),
            select(&FRAGMENTS[..]),
            select(&FRAGMENTS[..]),
        ),
        1..4,
    );
    (select(payloads), edits).prop_map(|(mut payload, edits)| {
        for (at, before, after) in edits {
            let at = at.index(payload.len());
            payload.splice(at..at, format!("{before} {MARKER} {after}").bytes());
        }
        payload
    })
}

/// Takes an item from one of a config's lists, or makes one up, and puts it into a list or nowhere.
fn edit(spec: &mut Value, (from, to, taken, put): (usize, usize, Index, Index)) {
    const LISTS: [&str; 6] = [
        "bootCommands",
        "preKubeadmCommands",
        "postKubeadmCommands",
        "files",
        "users",
        "mounts",
    ];
    let made_up = match to {
        3 => json!({"path": "/new", "content": "new"}),
        4 => json!({"name": "new"}),
        5 => json!(["new", "/new"]),
        _ => json!("echo new"),
    };
    let source = LISTS
        .get(from)
        .and_then(|list| spec[list].as_array_mut())
        .filter(|items| !items.is_empty());
    let item = source.map(|items| items.remove(taken.index(items.len())));
    let Some(list) = LISTS.get(to) else { return };
    let mut items = spec[list].as_array().cloned().unwrap_or_default();
    let fits = from == to || from.max(to) < 3;
    items.insert(
        put.index(items.len() + 1),
        if fits {
            item.unwrap_or(made_up)
        } else {
            made_up
        },
    );
    spec[list] = json!(items);
}

fn errors_of(mut fixture: Fixture, record: Option<Value>, moment: Occasion) -> usize {
    let mut fleet = Fleet::default();
    for object in fixture.objects().map(Value::take).chain(record) {
        bootcheck::files::add_to(
            &mut fleet,
            &serde_json::from_value(object).unwrap(),
            Origin::default(),
        );
    }
    let facts = fleet.facts(Origin::default(), &fleet.machines[0].1);
    let judgement = judge(facts.input(facts.payload().unwrap()));
    examine_stored(&facts, Some(&judgement), moment)
        .faults
        .len()
}

fn record_of_whole(fixture: &Fixture) -> Value {
    let admitted = json!({
        "bytes": fixture.payload().len(), "sha256": sha256(fixture.payload()), "time": "2026-01-01T00:00:00Z",
        "whole": true, "secretUID": "", "secretResourceVersion": "",
    });
    json!({
        "apiVersion": "bootcheck.dev/v1alpha1", "kind": "BootstrapRecord", "metadata": fixture.machine["metadata"],
        "spec": {"machineRef": {"uid": fixture.machine["metadata"]["uid"]}}, "status": {"admitted": admitted},
    })
}

fn rendered_fixtures() -> impl Strategy<Value = Fixture> {
    let files = [
        "linux-every-field",
        "linux-worker",
        "linux-init",
        "windows-worker",
        "flatcar-worker",
    ];
    select(
        files
            .map(|file| Fixture::load(&format!("sound/{file}")))
            .to_vec(),
    )
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_edit_of_a_config_alone_makes_whole_bytes_an_error(
        mut fixture in rendered_fixtures(),
        edits in prop::collection::vec((0..7_usize, 0..7_usize, any::<Index>(), any::<Index>()), 1..4),
        switches_format in prop::bool::weighted(0.1),
    ) {
        let spec = &mut fixture.config["spec"];
        edits.into_iter().for_each(|change| edit(spec, change));
        if switches_format {
            spec["format"] = json!(if spec["format"] == "ignition" { "cloud-config" } else { "ignition" });
        }
        for moment in [Occasion::BeforeVm, Occasion::Report] {
            prop_assert_eq!(errors_of(fixture.clone(), Some(record_of_whole(&fixture)), moment), 0);
        }
        // The record may be lost, and that must not hold the machine back either.
        prop_assert_eq!(errors_of(fixture, None, Occasion::BeforeVm), 0);
    }
}

proptest! {
    #![proptest_config(Config { cases: 1_500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_finding_quotes_the_payload_or_admits_an_internal_error(payload in damaged_payloads()) {
        for guest in [Guest::Linux, Guest::Windows, Guest::PowerShell] {
            let findings = format!("{:?}", judge(Input::new(&payload, Some(guest))).findings());
            prop_assert!(!findings.contains(MARKER) && !findings.contains("internal error"), "{findings}");
        }
    }

    #[test]
    fn an_error_for_an_unknown_guest_is_one_for_each_guest(payload in damaged_payloads()) {
        let fails = |guest| has_error(&judge(Input::new(&payload, guest)).findings());
        prop_assert!(!fails(None) || (fails(Some(Guest::Linux)) && fails(Some(Guest::Windows))));
    }
}
