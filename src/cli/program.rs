//! The program's commands, and its entry point.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::report::Format;
use super::stderr::note;
use super::{audit, check, completion, diagnose, doctor, explain};

const EXIT_STATUS: &str = "Exit status: 0 no errors, 1 a verdict is `fail`, 2 bad usage or something could not be checked.";

/// Finds empty, cut and unreadable bootstrap data for Kubernetes nodes on Azure
#[derive(Parser)]
#[command(name = "bootcheck", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print results
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "text"
    )]
    output: Format,
}

#[derive(Subcommand)]
enum Command {
    /// Judge raw payloads or manifests, with no cluster
    Check(check::CheckArgs),
    /// Judge every machine and rollout in a namespace or a cluster
    Audit(audit::AuditArgs),
    /// Say why a machine has no node, and whose fault it is
    Diagnose(diagnose::DiagnoseArgs),
    /// Say what an installation protects and how to close each gap, changing nothing
    Doctor(doctor::DoctorArgs),
    /// Describe a finding's or a cause's code, or list them all
    Explain { code: Option<String> },
    /// Print a completion script for a shell
    #[command(alias = "completions")]
    Completion { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    // A panic's own message may quote the text that it failed on.
    std::panic::set_hook(Box::new(|panic| {
        note(&format!(
            "internal error at {}; please report it",
            panic
                .location()
                .map(ToString::to_string)
                .unwrap_or_default()
        ));
    }));
    let program = std::env::args_os()
        .next()
        .map(PathBuf::from)
        .unwrap_or_default();
    let command = match program.file_stem().and_then(|name| name.to_str()) {
        Some("kubectl_complete-bootcheck") => return completion::for_kubectl(Cli::command()),
        Some("kubectl-bootcheck") => Cli::command().bin_name("kubectl bootcheck"),
        _ => Cli::command(),
    };
    let cli = Cli::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
    run(cli).unwrap_or_else(|error| {
        note(&format!("error: {error:#}"));
        ExitCode::from(2)
    })
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
    };
    match cli.command {
        Command::Check(args) => runtime()?.block_on(check::run(args, cli.output)),
        Command::Audit(args) => runtime()?.block_on(audit::run(args, cli.output)),
        Command::Diagnose(args) => runtime()?.block_on(diagnose::run(args, cli.output)),
        Command::Doctor(args) => runtime()?.block_on(doctor::run(args, cli.output)),
        Command::Explain { code } => explain::run(code.as_deref(), cli.output),
        Command::Completion { shell } => Ok(completion::for_shell(shell, Cli::command())),
    }
}
