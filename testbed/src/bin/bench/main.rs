//! `make bench`: the figures of docs/performance.md. Linux only, since it reads /proc.

mod burst;
mod files;
mod fleet;
mod floor;
mod incident;
mod latency;
mod load;
mod overlays;
mod reviews;

use bootcheck_testbed::ControlPlane;
use clap::Parser;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Section {
    /// CPU for each review, against the floor and a peer
    Reviews,
    /// Time added to a Secret's creation and to CAPZ's requests
    Latency,
    /// Time and memory under hostile input
    Hostile,
    /// The command line on files of 63 MiB
    Files,
    /// The command line on 100 and 1,000 overlays
    Overlays,
    /// A burst, and the gate, with each API answer 400 ms late
    Slow,
    /// A burst, with every core kept busy by other work
    Busy,
    /// A burst, the audit and the webhook's memory, with 10,000 machines
    Fleet,
    /// The monitor, with 1,000 machines that fail alike
    Incident,
}

#[derive(Parser)]
struct Args {
    /// What to measure [default: everything]
    sections: Vec<Section>,
    /// A running webhook to measure too, such as https://localhost:8443/v1/admit
    #[arg(long, requires_all = ["peer_pid", "peer_ca"])]
    peer_url: Option<String>,
    /// Its process
    #[arg(long)]
    peer_pid: Option<u32>,
    /// The CA of its certificate, in PEM
    #[arg(long)]
    peer_ca: Option<String>,
    /// Serves as the floor instead
    #[arg(long, hide = true)]
    floor_port: Option<u16>,
}

fn main() {
    let args = Args::parse();
    if let Some(port) = args.floor_port {
        return floor::serve(port);
    }
    let wants = |section| args.sections.is_empty() || args.sections.contains(&section);
    if wants(Section::Reviews) {
        let peer = args
            .peer_url
            .zip(args.peer_pid)
            .zip(args.peer_ca)
            .map(|((url, pid), ca)| load::Target {
                url,
                pid,
                ca: std::fs::read_to_string(ca).expect("the peer's CA"),
            });
        reviews::measure(peer.as_ref());
    }
    if wants(Section::Latency) {
        latency::secret_creation();
        latency::gate();
    }
    if wants(Section::Hostile) {
        reviews::hostile();
    }
    if wants(Section::Files) {
        files::measure();
    }
    if wants(Section::Overlays) {
        overlays::measure();
    }
    if wants(Section::Slow) {
        burst::with_slow_api_server(&own_plane());
    }
    if wants(Section::Busy) {
        burst::with_busy_cores(&own_plane());
    }
    if wants(Section::Fleet) {
        fleet::measure(&own_plane());
    }
    if wants(Section::Incident) {
        incident::measure(&own_plane());
    }
}

/// So that the watches and `audit -A` see only one section's machines.
fn own_plane() -> ControlPlane {
    let plane = ControlPlane::start(|_| true);
    plane.install_permissions();
    plane
}
