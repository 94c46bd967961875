//! The `bootcheck` command line.

mod audit;
mod check;
mod completion;
mod diagnose;
mod doctor;
mod explain;
mod report;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use jiff::{SignedDuration, Timestamp};
use report::Format;

use crate::analysis::{Assessment, Clock, Context, Waivers, assess};
use crate::cluster::api::Api;
use crate::cluster::connect::ClusterArgs;
use crate::cluster::survey::{self, Survey};
use crate::finding::{Code, CodeSet, Finding, Verdict};
use crate::judge::KubernetesVersion;
use crate::model::{Facts, Identity, Machine, Template, Use};
use crate::text::{escaped, shell_word};

const EXIT_STATUS: &str =
    "Exit status: 0 no errors, 1 a verdict is `fail`, 2 bad usage or something could not be checked.";

/// Finds empty, cut and unreadable bootstrap data for Kubernetes nodes on Azure
#[derive(Parser)]
#[command(name = "bootcheck", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print results
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Subcommand)]
enum Command {
    /// Judge raw payloads or manifests, with no cluster
    Check(check::CheckArgs),
    /// Judge every machine in a namespace or a cluster, hop by hop
    Audit(audit::AuditArgs),
    /// Say why a machine has no node, and whose fault it is
    Diagnose(diagnose::DiagnoseArgs),
    /// Check that an installation works, changing nothing
    Doctor(doctor::DoctorArgs),
    /// Describe a finding's or a cause's code, or list them all
    Explain { code: Option<String> },
    /// Print a completion script for a shell
    #[command(alias = "completions")]
    Completion { shell: clap_complete::Shell },
}

/// What `audit` and `diagnose` share.
#[derive(clap::Args)]
struct LiveArgs {
    /// The namespace [default: the context's]
    #[arg(short, long, value_name = "NS")]
    namespace: Option<String>,
    /// How long a machine may wait for its VM or its Node
    #[arg(long, value_name = "DURATION", default_value = "20m", value_parser = crate::text::parse_duration)]
    stuck_after: Duration,
    /// How long to wait for each answer from a cluster or from Azure
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = crate::text::parse_duration)]
    request_timeout: Duration,
    #[command(flatten)]
    connection: ClusterArgs,
}

/// What `check` and `audit` share.
#[derive(Clone, Copy, clap::Args)]
struct RuleArgs {
    /// Judge flags for this version, as before an upgrade [default: the one that the objects state]
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<KubernetesVersion>,
    /// Report these codes' errors as warnings
    #[arg(long, value_name = "CODE,…", default_value = "", hide_default_value = true, value_parser = CodeSet::parse_known)]
    warn_only: CodeSet,
    /// The least severity that makes the exit status 1
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    fail_on: FailOn,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FailOn {
    Error,
    #[value(alias = "warn")]
    Warning,
}

impl RuleArgs {
    fn exit_status(self, status: ExitCode, assessments: &[Assessment]) -> ExitCode {
        let warns = || assessments.iter().any(|assessment| assessment.verdict() == Verdict::Warn);
        if self.fail_on == FailOn::Warning && status == ExitCode::SUCCESS && warns() {
            ExitCode::from(1)
        } else {
            status
        }
    }

    fn asked(self, mut uses: Vec<Use>) -> Vec<Use> {
        uses.iter_mut().for_each(|it| it.version = self.kubernetes_version.or(it.version));
        uses.dedup();
        uses
    }

    fn assess_template(self, template: &Template, findings: Vec<Finding>) -> Assessment {
        let waivers = Waivers { ignored: template.ignored, lowered: self.warn_only, ..Waivers::default() };
        Assessment::new(template.id.clone(), waivers, findings)
    }
}

impl LiveArgs {
    async fn api(&self) -> anyhow::Result<Api> {
        Api::new(self.connection.config().await?, survey::CONCURRENCY, self.request_timeout)
    }

    /// As the user gave them, for a command that we suggest.
    fn connection_flags(&self) -> String {
        let ClusterArgs { kubeconfig, context } = &self.connection;
        let kubeconfig = kubeconfig.iter().map(|path| format!(" --kubeconfig {}", shell_word(&path.to_string_lossy())));
        kubeconfig.chain(context.iter().map(|name| format!(" --context {}", shell_word(name)))).collect()
    }

    fn clock_at(&self, now: Timestamp) -> Clock {
        Clock { now, stuck_after: self.stuck_after.try_into().unwrap_or(SignedDuration::MAX) }
    }
}

pub fn main() -> ExitCode {
    // A panic's own message may quote the text that it failed on.
    std::panic::set_hook(Box::new(|panic| {
        note(&format!(
            "internal error at {}; please report it",
            panic.location().map(ToString::to_string).unwrap_or_default()
        ));
    }));
    let program = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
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

/// Writes to stderr, which may be closed.
fn note(line: &str) {
    drop(writeln!(std::io::stderr(), "{}", escaped(line)));
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    match cli.command {
        Command::Check(args) => check::run(args, cli.output),
        Command::Audit(args) => runtime()?.block_on(audit::run(args, cli.output)),
        Command::Diagnose(args) => runtime()?.block_on(diagnose::run(args, cli.output)),
        Command::Doctor(args) => runtime()?.block_on(doctor::run(args, cli.output)),
        Command::Explain { code } => explain::run(code.as_deref(), cli.output),
        Command::Completion { shell } => Ok(completion::for_shell(shell, Cli::command())),
    }
}

fn unreadable(file: &str, cause: &str) -> Assessment {
    let finding =
        Finding::warning(Code::NotChecked, "file", format!("{}: {cause}", escaped(file))).about("Cannot read");
    let finding = finding.with_remedy("Fix the file or its name, and run this again.").located(file, 1);
    Assessment::new(Identity::named("File", file), Waivers::default(), vec![finding])
}

/// A live machine's assessment, which says why its record's hops were not observed.
fn assess_surveyed(survey: &Survey, facts: &Facts, machine: &Machine, context: Context) -> Assessment {
    let (events, unread) = (survey.fleet.failures_named_like(machine), survey.gaps_for(machine));
    let mut assessment = assess(machine.id.clone(), facts, &Context { events: &events, unread: &unread, ..context });
    if survey.lacks_records {
        let note = "The BootstrapRecord CRD is not installed, so what was admitted and submitted is not observed. The chart installs it.";
        assessment.notes.push(note.to_owned());
    }
    assessment
}
