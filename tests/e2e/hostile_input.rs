//! Requests and payloads built to exhaust the server. `make bench` times them.

use std::io::{Read, Write};

use bootcheck_testbed::client::raw_tls;
use bootcheck_testbed::process::memory_mib;
use bootcheck_testbed::servers::review_of;
use bootcheck_testbed::{Fixture, bombs};

use crate::{assert_says, guarded, hand_made, worker};

#[test]
fn each_gets_a_clear_answer_and_the_server_carries_on() {
    let (namespace, webhook) = guarded("hostile");
    let stalled: Vec<_> = (0..200)
        .map(|index| {
            let mut client = raw_tls(webhook.port);
            let head = "POST /validate HTTP/1.1\r\nHost: a\r\nContent-Length: 200000\r\n\r\n{";
            client
                .write_all(&head.as_bytes()[..if index % 2 == 0 { head.len() } else { 20 }])
                .unwrap();
            client.flush().unwrap();
            client
        })
        .collect();
    let large = namespace.prepare(Fixture::load("sound/linux-near-limit"));
    namespace
        .write("create", &large.secret)
        .warned(&["[near-limit]"]);

    let fixture = namespace.prepare(hand_made("node"));
    for (name, payload, expected) in bombs::payloads() {
        let response = webhook.post(&bombs::rewrite(&fixture, &payload)).json()["response"].take();
        assert!(
            response["allowed"] == true && response["warnings"].to_string().contains(expected),
            "{name}: {response}"
        );
    }
    for (name, class) in bombs::classes() {
        let response = webhook.review(&review_of(&namespace.adopt(class), true));
        assert!(
            response["allowed"] == true && !response.to_string().contains("API server"),
            "{name}: {response}"
        );
    }
    for (name, body, expected) in bombs::bodies() {
        let reply = webhook.post(&body);
        assert!(
            format!("{} {}", reply.status, reply.body).contains(expected),
            "{name}: {reply:?}"
        );
    }

    for (index, mut client) in stalled.into_iter().enumerate() {
        let mut answer = String::new();
        let outcome = client
            .read_to_string(&mut answer)
            .map_err(|error| error.kind());
        assert!(
            matches!(outcome, Ok(_) | Err(std::io::ErrorKind::UnexpectedEof)),
            "the connection stayed open: {outcome:?}"
        );
        if index % 2 == 0 {
            assert_says(answer, "did not arrive within 5 seconds");
        }
    }
    namespace
        .write(
            "create",
            &namespace.prepare(worker("after")).cut_at(0).secret,
        )
        .refused("empty");
    // An unoptimised program's own code is several times a release's, so it is left out.
    let [peak, code] = ["VmHWM", "RssFile"]
        .map(|key| memory_mib(webhook.process.id(), key).expect("Linux's /proc"));
    assert!(
        peak - code < 44.0,
        "the peak was {peak} MiB, with {code} of code"
    );
}
