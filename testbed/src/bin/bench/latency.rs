//! Time added to a request, for a machine that the server has not seen.
//! Requests with and without alternate.

use std::time::{Duration, Instant};

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::client::Client;
use bootcheck_testbed::pki::CA;
use bootcheck_testbed::servers::{Gate, Server, apply_rules, put_with};
use bootcheck_testbed::{Account, Fixture, Namespace};
use serde_json::json;

use crate::floor;
use crate::load::percentile;

const SAMPLES: usize = 1_000;
/// About 30 new machines a second, whose records are being written while later requests are timed.
const PAUSES_MS: std::ops::Range<u64> = 0..20;

type Request<'a> = &'a dyn Fn(usize);

/// Prints what each of `others` adds to `without`.
fn compare(without: Request, others: &[(&str, Request)]) {
    let requests: Vec<_> = [without]
        .into_iter()
        .chain(others.iter().map(|(_, request)| *request))
        .collect();
    let mut samples = vec![Vec::new(); requests.len()];
    let mut random = fastrand::Rng::with_seed(1);
    for index in 0..SAMPLES {
        for (request, samples) in requests.iter().zip(&mut samples) {
            // With even pauses, an earlier machine's record would always fall on the same one of
            // the requests.
            std::thread::sleep(Duration::from_millis(random.u64(PAUSES_MS)));
            let began = Instant::now();
            request(index);
            samples.push(began.elapsed());
        }
    }
    let [p50, p99] = [50, 99].map(|percent| percentile(&mut samples[0], percent));
    for ((title, _), samples) in others.iter().zip(&mut samples[1..]) {
        let first = samples[0];
        let [with_p50, with_p99] = [50, 99].map(|percent| percentile(samples, percent));
        println!(
            "{title}: p50 {p50:.2} ms {:+.2}, p99 {p99:.2} ms {:+.2}, first {first:.1?}",
            with_p50 - p50,
            with_p99 - p99
        );
    }
}

pub fn secret_creation() {
    let namespaces = ["bare", "floored", "guarded"].map(Namespace::new);
    let worker = Fixture::load("sound/windows-worker");
    let [of_bare, of_floored, of_guarded] = namespaces.each_ref().map(|namespace| -> Vec<_> {
        (0..SAMPLES)
            .map(|index| namespace.prepare(worker.clone().named(&format!("node-{index}"))))
            .collect()
    });
    let [bare, floored, guarded] = &namespaces;
    let (_floor, floor_port) = floor::start();
    // These act by the time that the later ones do, and a call that fails then fails the run.
    apply_rules(floored, floor_port, |webhook| {
        webhook["failurePolicy"] = json!("Fail")
    });
    let webhook = Server::webhook(guarded, &[]);
    webhook.wait_for_watches(7);
    println!("\nThe time without, and what is added, over {SAMPLES} requests");
    let create =
        |fixtures: &[Fixture], index: usize| drop(bare.plane.create(&fixtures[index].secret));
    compare(
        &|index| create(&of_bare, index),
        &[
            (
                "Creating a Secret, with the floor as its webhook",
                &|index| create(&of_floored, index),
            ),
            ("Creating a Secret", &|index| create(&of_guarded, index)),
        ],
    );
    assert_eq!(
        webhook.metric("decisions_total", "decision=\"admitted\""),
        SAMPLES as f64
    );
}

pub fn gate() {
    let namespace = Namespace::new("gated");
    let azure = Azure::accepting();
    let worker = Fixture::load("sound/windows-worker");
    let gate = Gate::start(&namespace.plane.kubeconfig(Account::Gate), &azure, &[]);
    let direct = Client::new(&CA.pem(), Some(azure.port), None);
    let requests = |name: fn(usize) -> (String, String)| -> Vec<_> {
        let request = |(name, azure_name): (String, String)| {
            put_for(
                &namespace,
                &namespace.install(worker.clone().named(&name)),
                &azure_name,
                worker.payload(),
            )
        };
        (0..SAMPLES).map(name).map(request).collect()
    };
    for (title, requests) in [
        (
            "A VM request",
            requests(|index| (format!("node-{index}"), format!("node-{index}"))),
        ),
        (
            "A VM request under a shortened name",
            requests(|index| {
                (
                    format!("demo-md-win-txnmf-{index:05}"),
                    format!("demo-md-w-{index:05}"),
                )
            }),
        ),
    ] {
        let put = |client: &Client, index: usize| {
            assert_eq!(put_with(client, &requests[index]).status, 200)
        };
        compare(
            &|index| put(&direct, index),
            &[(title, &|index| put(&gate.capz, index))],
        );
    }
    assert_eq!(
        gate.server
            .metric("decisions_total", "decision=\"admitted\""),
        2.0 * SAMPLES as f64
    );
    gate.server.wait_for_writes();
    let get = |client: &Client| assert!(client.is_ok("https://management.azure.com/subscriptions"));
    compare(
        &|_| get(&direct),
        &[("Other traffic", &|_| get(&gate.capz))],
    );
}
