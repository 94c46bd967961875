//! Time added to a request, for a machine that the server has not seen. Requests with and without alternate.

use std::time::{Duration, Instant};

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::client::Client;
use bootcheck_testbed::pki::CA;
use bootcheck_testbed::servers::{Gate, Server, put_with};
use bootcheck_testbed::{Account, Fixture, Namespace};

use crate::load::percentile;

const SAMPLES: usize = 600;
/// About 30 new machines a second, whose records are being written while later requests are timed.
const PAUSE: Duration = Duration::from_millis(10);

fn compare(title: &str, without: impl Fn(usize), with: impl Fn(usize)) {
    let timed = |request: &dyn Fn(usize), index| {
        std::thread::sleep(PAUSE);
        let began = Instant::now();
        request(index);
        began.elapsed()
    };
    let (mut without, mut with): (Vec<_>, Vec<_>) =
        (0..SAMPLES).map(|index| (timed(&without, index), timed(&with, index))).unzip();
    let first = with[0].as_secs_f64() * 1e3;
    let [p50, p99] = [50, 99].map(|percent| [percentile(&mut without, percent), percentile(&mut with, percent)]);
    println!(
        "{title}: p50 {:.2} -> {:.2} ms, p99 {:.2} -> {:.2} ms ({:+.2}), first {first:.1} ms",
        p50[0],
        p50[1],
        p99[0],
        p99[1],
        p99[1] - p99[0]
    );
}

pub fn secret_creation() {
    let ([bare, guarded], worker) = (["bare", "guarded"].map(Namespace::new), Fixture::load("sound/windows-worker"));
    let prepare = |namespace: &Namespace| -> Vec<_> {
        (0..SAMPLES).map(|index| namespace.prepare(worker.clone().named(&format!("node-{index}")))).collect()
    };
    let (of_bare, of_guarded, webhook) = (prepare(&bare), prepare(&guarded), Server::webhook(&guarded, &[]));
    println!("\nWithout -> with, over {SAMPLES} requests");
    let create = |fixtures: &[Fixture], index: usize| drop(bare.plane.create(&fixtures[index].secret));
    compare("Creating a Secret", |index| create(&of_bare, index), |index| create(&of_guarded, index));
    assert_eq!(webhook.metric("decisions_total", "decision=\"admitted\""), SAMPLES as f64);
}

pub fn gate() {
    let (namespace, azure, worker) =
        (Namespace::new("gated"), Azure::accepting(), Fixture::load("sound/windows-worker"));
    let gate = Gate::start(&namespace.plane.kubeconfig(Account::Gate), &azure, &[]);
    let direct = Client::new(&CA.pem(), Some(azure.port), None);
    let requests = |name: fn(usize) -> (String, String)| -> Vec<_> {
        let request = |(name, azure_name): (String, String)| {
            put_for(&namespace, &namespace.install(worker.clone().named(&name)), &azure_name, worker.payload())
        };
        (0..SAMPLES).map(name).map(request).collect()
    };
    for (title, requests) in [
        ("A VM request", requests(|index| (format!("node-{index}"), format!("node-{index}")))),
        (
            "A VM request under a shortened name",
            requests(|index| (format!("demo-md-win-txnmf-{index:05}"), format!("demo-md-w-{index:05}"))),
        ),
    ] {
        let put = |client: &Client, index: usize| assert_eq!(put_with(client, &requests[index]).status, 200);
        compare(title, |index| put(&direct, index), |index| put(&gate.capz, index));
    }
    assert_eq!(gate.server.metric("decisions_total", "decision=\"admitted\""), 2.0 * SAMPLES as f64);
    gate.server.wait_for_writes();
    let get = |client: &Client| assert!(client.is_ok("https://management.azure.com/subscriptions"));
    compare("Other traffic", |_| get(&direct), |_| get(&gate.capz));
}
