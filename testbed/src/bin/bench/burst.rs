//! Many machines at once, one in ten of them broken, under the shipped rules, which fail open.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::servers::{Gate, Server, register};
use bootcheck_testbed::{Account, ApiProxy, ControlPlane, Fixture, Namespace};

use crate::load::{CONNECTIONS, in_parallel};

pub const BURST: usize = 1_000;
pub const ROLLOUT_SIZE: usize = 20;
const CLIENTS: usize = 200;
const LATE: Duration = Duration::from_millis(400);

pub fn rollout_of(machine: usize) -> String {
    format!("rollout-{}", machine / ROLLOUT_SIZE)
}

pub fn prepare(namespace: &Namespace, indices: std::ops::Range<usize>) -> Vec<Fixture> {
    let worker = Fixture::load("sound/windows-worker");
    let fixtures = Mutex::new(Vec::new());
    in_parallel(
        indices,
        CONNECTIONS,
        || (),
        |(), index| {
            let mut fixture = worker.clone().named(&format!("node-{index}"));
            let labels = &mut fixture.machine["metadata"]["labels"];
            labels["cluster.x-k8s.io/deployment-name"] = rollout_of(index).into();
            let fixture = namespace.prepare(fixture);
            fixtures.lock().expect("a lock").push(fixture);
        },
    );
    fixtures.into_inner().expect("a lock")
}

/// One in ten: empty, cut in a file, or cut where only the config shows it.
fn broken(fixture: &Fixture, index: usize) -> Option<Fixture> {
    match index % 30 {
        0 => Some(fixture.cut_at(0)),
        10 => Some(fixture.cut_at(1_100)),
        20 => Some(fixture.cut_before("users:")),
        _ => None,
    }
}

/// Stores each Secret and names it, as the controllers do.
/// Returns the machines that are left without a Secret.
pub fn run(
    title: &str,
    namespace: &Namespace,
    webhook: &Server,
    fixtures: &[Fixture],
) -> Vec<Fixture> {
    let began = Instant::now();
    let held_back = Mutex::new(Vec::new());
    let sound_refused = AtomicUsize::new(0);
    let plane = namespace.plane;
    in_parallel(
        0..fixtures.len(),
        CLIENTS,
        || (),
        |(), index| {
            let fixture = &fixtures[index];
            let broken = broken(&fixtures[index], index);
            let created = plane.try_create(&broken.as_ref().unwrap_or(fixture).secret, "");
            if broken.is_none() {
                let named =
                    plane.try_patch(&fixture.machine, "", &Namespace::release_patch(fixture));
                sound_refused.fetch_add(
                    usize::from(created.status >= 300 || named.status >= 300),
                    Relaxed,
                );
            } else if ["[empty]", "[truncated]"]
                .iter()
                .any(|code| created.body.contains(code))
            {
                held_back.lock().expect("a lock").push(fixture.clone());
            }
        },
    );
    let answered = began.elapsed();
    let held_back = held_back.into_inner().expect("a lock");
    println!(
        "{title}: {} of {} broken refused, {} sound refused, {} reviews unchecked, all answered in {answered:.1?}",
        held_back.len(),
        fixtures.len() / 10,
        sound_refused.into_inner(),
        webhook.metric("decisions_total", "decision=\"unchecked\"") as usize,
    );
    held_back
}

/// Two threads for each core spin for as long as the burst lasts.
pub fn with_busy_cores(plane: &ControlPlane) {
    let namespace = Namespace::on(plane, "busy");
    let webhook = Server::webhook(&namespace, &[]);
    let fixtures = prepare(&namespace, 0..BURST);
    let spinners = 2 * std::thread::available_parallelism().map_or(1, usize::from);
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..spinners {
            scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        let title =
            format!("\n{BURST} machines from {CLIENTS} clients, beside {spinners} busy threads");
        let (namespace, webhook, fixtures) = (&namespace, &webhook, &fixtures);
        let burst = scope
            .spawn(move || run(&title, namespace, webhook, fixtures))
            .join();
        // The spinners must stop even if the burst has panicked.
        is_over.store(true, Relaxed);
        burst.expect("the burst");
    });
}

pub fn with_slow_api_server(plane: &ControlPlane) {
    let namespace = Namespace::on(plane, "slow");
    let proxy = ApiProxy::to(plane.port);
    let azure = Azure::accepting();
    let webhook =
        Server::unregistered_webhook(&plane.kubeconfig_through(Account::Webhook, proxy.port), &[]);
    register(&namespace, webhook.port, |_| ());
    let fixtures = prepare(&namespace, 0..BURST);
    webhook.wait_for_watches(7);
    proxy.delay(LATE);
    println!();
    run(
        &format!("{BURST} machines from {CLIENTS} clients, API answers {LATE:?} late"),
        &namespace,
        &webhook,
        &fixtures,
    );

    proxy.delay(Duration::ZERO);
    webhook.wait_for_writes();

    let gate = Gate::start(
        &plane.kubeconfig_through(Account::Gate, proxy.port),
        &azure,
        &[],
    );
    gate.server.wait_for_watches(7);
    proxy.delay(LATE);
    let sound = fixtures.iter().skip(1).step_by(10).collect::<Vec<_>>();
    let right = AtomicUsize::new(0);
    in_parallel(
        0..sound.len(),
        10,
        || (),
        |(), index| {
            let payload = sound[index].payload();
            let is_cut = index % 2 == 0;
            let reply = gate.put(&put_for(
                &namespace,
                sound[index],
                sound[index].name(),
                &payload[..if is_cut { 900 } else { payload.len() }],
            ));
            right.fetch_add(
                usize::from(if is_cut {
                    reply.body.contains("[submitted-truncated]")
                } else {
                    reply.status == 200
                }),
                Relaxed,
            );
        },
    );
    println!(
        "  The gate, with half of {} requests cut: {} right answers",
        sound.len(),
        right.into_inner()
    );
}
