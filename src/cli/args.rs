//! Flags that several commands share.

use std::process::ExitCode;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::cluster::api::Api;
use crate::cluster::connect::ClusterArgs;
use crate::cluster::survey;
use crate::diagnose::{Assessment, Clock};
use crate::finding::{Finding, RuleSet, Verdict};
use crate::judge::Waivers;
use crate::model::{KubernetesVersion, Template, Use};

/// What `audit` and `diagnose` share.
#[derive(clap::Args)]
pub struct LiveArgs {
    /// The namespace [default: the context's]
    #[arg(short, long, value_name = "NS")]
    pub namespace: Option<String>,
    /// How long a machine may wait for its VM or its Node
    #[arg(long, value_name = "DURATION", default_value = "20m", value_parser = crate::text::parse_duration)]
    stuck_after: Duration,
    /// How long to wait for each answer from a cluster or from Azure
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = crate::text::parse_duration)]
    pub request_timeout: Duration,
    #[command(flatten)]
    pub connection: ClusterArgs,
}

/// What `check` and `audit` share.
#[derive(Clone, clap::Args)]
pub struct RuleArgs {
    /// Judge for this version, as before an upgrade. A machine whose VM exists keeps its own
    /// [default: the one that the objects state]
    #[arg(long, value_name = "VERSION")]
    pub kubernetes_version: Option<KubernetesVersion>,
    /// Report these codes' errors as warnings
    #[arg(long, value_name = "CODE,…", default_value = "", hide_default_value = true, value_parser = crate::rules::named_in_flag)]
    pub warn_only: RuleSet,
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
    pub fn exit_status(&self, status: ExitCode, assessments: &[Assessment]) -> ExitCode {
        let warns = || {
            assessments
                .iter()
                .any(|assessment| assessment.verdict() == Verdict::Warn)
        };
        if self.fail_on == FailOn::Warning && status == ExitCode::SUCCESS && warns() {
            ExitCode::from(1)
        } else {
            status
        }
    }

    /// The same uses, on the version that the user asked for.
    pub fn asked(&self, mut uses: Vec<Use>) -> Vec<Use> {
        for used in &mut uses {
            used.version = self.kubernetes_version.or(used.version);
        }
        uses.dedup();
        uses
    }

    pub fn assess_template(&self, template: &Template, findings: Vec<Finding>) -> Assessment {
        let waivers = Waivers {
            ignored: template.ignored.clone(),
            lowered: self.warn_only.clone(),
            ..Waivers::default()
        };
        Assessment::new(template.id.clone(), waivers, findings)
    }
}

impl LiveArgs {
    pub async fn api(&self) -> anyhow::Result<Api> {
        Api::new(
            self.connection.config().await?,
            survey::CONCURRENCY,
            self.request_timeout,
        )
    }

    pub fn clock_at(&self, now: Timestamp) -> Clock {
        Clock {
            now,
            stuck_after: self.stuck_after.try_into().unwrap_or(SignedDuration::MAX),
        }
    }
}
