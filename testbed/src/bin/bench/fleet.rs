//! A management cluster that grows to 10,000 machines and 50,000 other Secrets.

use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bootcheck_testbed::process::{cpu_time, memory_mib, program, scratch};
use bootcheck_testbed::servers::{Server, register};
use bootcheck_testbed::{Account, ControlPlane, Fixture, Namespace};
use serde_json::json;

use crate::load::{CONNECTIONS, Review, Target, in_parallel};

const BURST: usize = 1_000;
const MACHINES: usize = 10_000;
const OTHER_SECRETS: usize = 50_000;
const REVIEWS_EACH: usize = 100;

pub fn measure(plane: &ControlPlane) {
    let (namespace, worker) = (Namespace::on(plane, "fleet"), Fixture::load("sound/windows-worker"));
    let webhook = Server::unregistered_webhook(&plane.kubeconfig(Account::Webhook), &[]);
    // Failing closed, a review that times out fails its write.
    register(&namespace, webhook.port, |rule| rule["failurePolicy"] = json!("Fail"));
    let fixtures = Mutex::new(Vec::new());
    let prepare = |indices| {
        in_parallel(
            indices,
            CONNECTIONS,
            || (),
            |(), index| {
                let fixture = namespace.prepare(worker.clone().named(&format!("node-{index}")));
                fixtures.lock().expect("a lock").push(fixture);
            },
        );
        fixtures.lock().expect("a lock").clone()
    };
    println!();
    burst(&namespace, &webhook, &prepare(0..BURST), 200);
    let small = audit(plane, BURST);
    let fixtures = prepare(BURST..MACHINES);
    fixtures[BURST..].chunks(BURST).for_each(|chunk| _ = release(&namespace, &webhook, chunk, CONNECTIONS));
    let large = audit(plane, MACHINES);
    println!("audit -A takes {:.1} times as long for {MACHINES} machines as for {BURST}", large / small);
    other_secrets(&namespace, &webhook);
    million_reviews(&webhook, &fixtures);
}

/// Stores each Secret and names it. Returns the time until all were admitted, and until all were recorded.
fn release(namespace: &Namespace, webhook: &Server, fixtures: &[Fixture], threads: usize) -> (Duration, Duration) {
    let (began, admitted) = (Instant::now(), || webhook.metric("decisions_total", "decision=\"admitted\""));
    let before = admitted();
    in_parallel(
        0..fixtures.len(),
        threads,
        || (),
        |(), index| {
            namespace.plane.create(&fixtures[index].secret);
            namespace.plane.patch(&fixtures[index].machine, Namespace::release_patch(&fixtures[index]));
        },
    );
    let until_admitted = began.elapsed();
    assert_eq!(admitted() - before, 2.0 * fixtures.len() as f64, "a review was not checked");
    webhook.wait_for_writes();
    (until_admitted, began.elapsed())
}

fn burst(namespace: &Namespace, webhook: &Server, fixtures: &[Fixture], threads: usize) {
    let before = cpu_time(webhook.process.id());
    let (admitted, recorded) = release(namespace, webhook, fixtures, threads);
    let cpu = (cpu_time(webhook.process.id()) - before) / fixtures.len() as u32;
    let records = namespace.records().iter().filter(|record| record["status"]["verdict"] == "pass").count();
    assert_eq!(records, fixtures.len());
    println!(
        "A burst of {BURST} machines from {threads} clients: all admitted in {admitted:.1?}, {records} records in {recorded:.1?}"
    );
    println!("Server CPU for each, with two reviews, cold lookups and its record: {cpu:.2?}");
}

/// Seconds, peak MiB and the path of the output.
fn timed(command: &mut Command) -> (f64, f64, std::path::PathBuf) {
    let (began, output, mut peak) = (Instant::now(), scratch("output"), 0.0);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(std::fs::File::create(&output).expect("a file"))
        .spawn()
        .expect("a program");
    loop {
        peak = memory_mib(child.id(), "VmHWM").unwrap_or(peak);
        if let Some(status) = child.try_wait().expect("a status") {
            assert!(status.success(), "{command:?}: {status}");
            return (began.elapsed().as_secs_f64(), peak, output);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The median of three runs, in seconds.
fn audit(plane: &ControlPlane, machines: usize) -> f64 {
    let kubeconfig = plane.kubeconfig(Account::Audit);
    let mut runs = [(); 3]
        .map(|()| timed(program("bootcheck").args(["audit", "-A", "--stuck-after=1h"]).env("KUBECONFIG", &kubeconfig)));
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (seconds, peak, output) = &runs[1];
    let passes = std::fs::read_to_string(output)
        .expect("the output")
        .lines()
        .filter(|line| line.contains(" proved ") && line.ends_with("pass"))
        .count();
    assert_eq!(passes, machines);
    let kinds = "machines.cluster.x-k8s.io,azuremachines,kubeadmconfigs,secrets,bootstraprecords";
    let (kubectl, kubectl_peak, _) = timed(plane.kubectl_command().args(["get", kinds, "-A", "-o", "json"]));
    println!(
        "audit -A of {machines}: {seconds:.2} s, {peak:.0} MiB; kubectl get -o json: {kubectl:.2} s, {kubectl_peak:.0} MiB; ratio {:.2}",
        seconds / kubectl
    );
    *seconds
}

fn other_secrets(namespace: &Namespace, webhook: &Server) {
    let before = webhook.metric("decisions_total", "");
    in_parallel(
        0..OTHER_SECRETS,
        4 * CONNECTIONS,
        || (),
        |(), index| {
            let metadata = json!({"name": format!("other-{index}"), "namespace": namespace.name});
            namespace.plane.create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"password": "x".repeat(500)}}));
        },
    );
    println!(
        "Of {OTHER_SECRETS} other Secrets' writes, {} reached the server",
        webhook.metric("decisions_total", "") - before
    );
}

/// Each payload is new, and the reviews walk the whole fleet, so that every cache is full and evicting.
fn million_reviews(webhook: &Server, fixtures: &[Fixture]) {
    let (target, mut samples) = (Target::local(webhook.port, webhook.process.id()), Vec::new());
    for tenth in fixtures.chunks(MACHINES / 10) {
        in_parallel(
            0..tenth.len(),
            CONNECTIONS,
            || target.client(),
            |client, index| {
                let mut review = Review::of(&tenth[index]);
                for _ in 0..REVIEWS_EACH {
                    review.vary();
                    target.admit(client, &review.body);
                }
            },
        );
        samples.push(format!("{:.1}", memory_mib(target.pid, "VmRSS").expect("Linux")));
    }
    println!("Webhook memory after each 100,000 of a million reviews, in MiB: {}", samples.join(" "));
    println!("Its peak over all of the above: {:.1} MiB", memory_mib(target.pid, "VmHWM").expect("Linux"));
}
