//! A management cluster that grows to 10,000 machines in 500 rollouts, and 50,000 other Secrets.

use std::time::Instant;

use bootcheck_testbed::process::{cpu_time, memory_mib, program};
use bootcheck_testbed::rollouts::cluster_with;
use bootcheck_testbed::servers::Server;
use bootcheck_testbed::{Account, ControlPlane, Fixture, Namespace};
use serde_json::json;

use crate::burst::{self, BURST, ROLLOUT_SIZE, rollout_of};
use crate::files::{Run, timed};
use crate::load::{CONNECTIONS, Review, Target, in_parallel};

const MACHINES: usize = 10_000;
const OTHER_SECRETS: usize = 50_000;
const REVIEWS_EACH: usize = 100;

pub fn measure(plane: &ControlPlane) {
    let namespace = Namespace::on(plane, "fleet");
    let webhook = Server::webhook(&namespace, &[]);
    let mut fixtures = burst::prepare(&namespace, 0..BURST);
    println!();
    let began = Instant::now();
    let cpu_before = cpu_time(webhook.process.id());
    let held_back = burst::run("A burst", &namespace, &webhook, &fixtures);
    webhook.wait_for_writes();
    let took = began.elapsed();
    let cpu = (cpu_time(webhook.process.id()) - cpu_before) / BURST as u32;
    println!(
        "  {} records after {took:.1?}; server CPU for each machine {cpu:.2?}",
        namespace.records().len()
    );
    release(&namespace, &webhook, &held_back);
    create_rollouts(&namespace, 0..BURST);
    let small = audit(plane, BURST);
    let small_index = memory_at_rest(plane);
    fixtures.extend(burst::prepare(&namespace, BURST..MACHINES));
    fixtures[BURST..]
        .chunks(BURST)
        .for_each(|chunk| release(&namespace, &webhook, chunk));
    create_rollouts(&namespace, BURST..MACHINES);
    let large = audit(plane, MACHINES);
    let large_index = memory_at_rest(plane);
    println!(
        "audit -A takes {:.1} times as long for {MACHINES} machines as for {BURST}",
        large / small
    );
    let each = (large_index - small_index) * f64::from(1 << 20) / (MACHINES - BURST) as f64;
    println!(
        "A new webhook holds {small_index:.1} and {large_index:.1} MiB with them, or {each:.0} bytes for each further one"
    );
    other_secrets(&namespace, &webhook);
    million_reviews(&webhook, &fixtures);
}

/// The MachineDeployments of these machines. As with CAPZ, each has two templates and a Secret.
fn create_rollouts(namespace: &Namespace, machines: std::ops::Range<usize>) {
    let worker = Fixture::load("sound/windows-worker");
    for name in machines.step_by(ROLLOUT_SIZE).map(rollout_of) {
        let mut config = worker.config["spec"].clone();
        config["joinConfiguration"]["discovery"].take();
        let source = &mut config["files"][0]["contentFrom"]["secret"];
        *source = json!({"name": name, "key": "azure.json"});
        let references = json!({"bootstrap": {"configRef": {"name": name}}, "infrastructureRef": {"name": name}});
        let mut objects = cluster_with(
            &json!({"config": config, "vm": worker.infra["spec"], "machine": references}),
        );
        objects.retain(|it| it["metadata"]["name"].to_string().contains("worker"));
        objects.push(
            json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"azure.json": "{}"}}),
        );
        for mut object in objects {
            object["metadata"]["name"] = json!(name);
            namespace.plane.create(&namespace.adopt(object));
        }
    }
}

/// Stores each Secret and names it.
fn release(namespace: &Namespace, webhook: &Server, fixtures: &[Fixture]) {
    let admitted = || webhook.metric("decisions_total", "decision=\"admitted\"");
    let before = admitted();
    in_parallel(
        0..fixtures.len(),
        CONNECTIONS,
        || (),
        |(), index| {
            namespace.plane.create(&fixtures[index].secret);
            namespace.plane.patch(
                &fixtures[index].machine,
                Namespace::release_patch(&fixtures[index]),
            );
        },
    );
    assert_eq!(
        admitted() - before,
        2.0 * fixtures.len() as f64,
        "a review was not checked"
    );
    webhook.wait_for_writes();
}

/// Of a replica that has filled its index and done nothing else, in MiB.
fn memory_at_rest(plane: &ControlPlane) -> f64 {
    let webhook = Server::unregistered_webhook(&plane.kubeconfig(Account::Webhook), &[]);
    webhook.wait_for_watches(7);
    memory_mib(webhook.process.id(), "VmRSS").expect("Linux")
}

/// The median of three runs, in seconds.
fn audit(plane: &ControlPlane, machines: usize) -> f64 {
    let kubeconfig = plane.kubeconfig(Account::Audit);
    let mut runs = [(); 3].map(|()| {
        timed(
            program("bootcheck")
                .args(["audit", "-A", "--stuck-after=1h"])
                .env("KUBECONFIG", &kubeconfig),
            0,
        )
    });
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let Run {
        seconds,
        peak_mib: peak,
        output,
    } = &runs[1];
    let output = std::fs::read_to_string(output).expect("the output");
    let passes = |mark: &str| {
        let is_it = |line: &&str| line.contains(mark) && line.ends_with("pass");
        output.lines().filter(is_it).count()
    };
    assert_eq!(passes(" proved "), machines);
    assert_eq!(passes("MachineDeployment"), machines / ROLLOUT_SIZE);
    let kinds = "machines.cluster.x-k8s.io,azuremachines,kubeadmconfigs,secrets,bootstraprecords,\
        machinedeployments,kubeadmconfigtemplates,azuremachinetemplates,clusters,azureclusters";
    let Run {
        seconds: kubectl,
        peak_mib: kubectl_peak,
        ..
    } = timed(
        plane
            .kubectl_command()
            .args(["get", kinds, "-A", "-o", "json"]),
        0,
    );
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

/// Each payload is new, and the reviews walk the whole fleet,
/// so that every cache is full and evicting.
fn million_reviews(webhook: &Server, fixtures: &[Fixture]) {
    let target = Target::local(webhook.port, webhook.process.id());
    let mut samples = Vec::new();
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
        samples.push(format!(
            "{:.1}",
            memory_mib(target.pid, "VmRSS").expect("Linux")
        ));
    }
    println!(
        "Webhook memory after each 100,000 of a million reviews, in MiB: {}",
        samples.join(" ")
    );
    println!(
        "Its peak over all of the above: {:.1} MiB",
        memory_mib(target.pid, "VmHWM").expect("Linux")
    );
}
