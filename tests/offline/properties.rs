//! Seeded properties of the judge on damaged payloads.

use bootcheck::finding::has_error;
use bootcheck::judge::{Guest, Input, judge};
use bootcheck_testbed::Fixture;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

const MARKER: &str = "s3cr3tMARKER";
const FRAGMENTS: [&str; 22] = [
    "{{", "}}", "{%", "%}", "{#", ": ", "- ", "\n", "\t", "\"", "'", "&", "*", "!", "[", "{", "|", "\\", "\0", ".",
    "\n---\n", "%",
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
    let payloads: Vec<_> = files.iter().map(|file| Fixture::load(&format!("sound/{file}")).payload()).collect();
    let edits = prop::collection::vec((any::<Index>(), select(&FRAGMENTS[..]), select(&FRAGMENTS[..])), 1..4);
    (select(payloads), edits).prop_map(|(mut payload, edits)| {
        for (at, before, after) in edits {
            let at = at.index(payload.len());
            payload.splice(at..at, format!("{before} {MARKER} {after}").bytes());
        }
        payload
    })
}

proptest! {
    #![proptest_config(Config { cases: 1_500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_finding_quotes_the_payload_or_admits_an_internal_error(payload in damaged_payloads()) {
        for guest in [Guest::Linux, Guest::Windows, Guest::PowerShell] {
            let findings = format!("{:?}", judge(Input::new(&payload, Some(guest))).findings);
            prop_assert!(!findings.contains(MARKER) && !findings.contains("internal error"), "{findings}");
        }
    }

    #[test]
    fn an_error_for_an_unknown_guest_is_one_for_each_guest(payload in damaged_payloads()) {
        let fails = |guest| has_error(&judge(Input::new(&payload, guest)).findings);
        prop_assert!(!fails(None) || (fails(Some(Guest::Linux)) && fails(Some(Guest::Windows))));
    }
}
