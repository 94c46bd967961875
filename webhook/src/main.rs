//! `bootcheck-webhook`: the admission webhook,
//! the gate on CAPZ's requests to Azure, and the monitor.

#![cfg_attr(
    not(test),
    warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

mod admission;
mod args;
mod costly;
mod decision;
mod gate;
mod index;
mod inject;
mod lookup;
mod metrics;
mod monitor;
mod publish;
mod server;
mod watch;

use std::process::ExitCode;

use clap::Parser;
use mimalloc::sys::mi_option_arena_purge_immediate_size;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// A review makes many small allocations, on which glibc's allocator spends an eighth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc keeps freed memory for seconds, so the peaks of costly payloads would add up.
/// Blocks of this size go back to the system at once.
/// Giving back the small ones too would slow every review.
const LARGE_BLOCK_KIB: std::ffi::c_long = 512;

/// Each thread may hold a parser's working memory, and two serve thousands of reviews a second.
const MAX_THREADS: usize = 2;

/// Refuses bad bootstrap data before an Azure VM exists
#[derive(Parser)]
#[command(version)]
enum Cli {
    /// Answer admission reviews at /validate
    Serve(admission::ServeArgs),
    /// Check customData on its way from CAPZ to Azure, as CAPZ's HTTPS proxy
    Gate(gate::GateArgs),
    /// Say why a machine has no node: in its record, in an event and in a metric
    Monitor(monitor::MonitorArgs),
}

fn main() -> ExitCode {
    mimalloc::option_set(mi_option_arena_purge_immediate_size, LARGE_BLOCK_KIB);
    let cli = Cli::parse();
    start_logging(match &cli {
        Cli::Serve(args) => args.common.process.log_level,
        Cli::Gate(args) => args.common.process.log_level,
        Cli::Monitor(args) => args.process.log_level,
    });
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = format!("{error:#}"), "cannot run");
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MAX_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()?;
    let outcome = match cli {
        Cli::Serve(args) => runtime.block_on(admission::serve(args)),
        Cli::Gate(args) => runtime.block_on(gate::serve(args)),
        Cli::Monitor(args) => runtime.block_on(monitor::run(args)),
    };
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// Libraries may log bodies and a panic may quote its input, so neither is passed on.
fn start_logging(level: LevelFilter) {
    let json = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(json.log_internal_errors(false))
        .with(Targets::new().with_target("bootcheck_webhook", level))
        .init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(
            at = panic.location().map(ToString::to_string),
            "internal error; please report it"
        );
    }));
}
