//! The command's flags.

use std::path::PathBuf;

use crate::azure::args::AzureArgs;
use crate::cli::args::LiveArgs;
use crate::text::shell_word;

#[derive(clap::Args)]
pub struct DiagnoseArgs {
    /// A machine, a pool or one of its instances, as NAME or KIND/NAME, or the name of its VM
    pub(super) machine: Option<String>,
    /// Saved manifests or a must-gather folder, in place of a live cluster
    #[arg(short = 'f', long = "filename", value_name = "MANIFESTS")]
    pub(super) manifests: Vec<PathBuf>,
    /// A node's or a controller's log, a copy of the data,
    /// an Azure error, or an archive of those; may be repeated
    #[arg(short, long, value_name = "FILE")]
    pub(super) evidence: Vec<PathBuf>,
    /// Look up its join token in the workload cluster
    #[arg(long, requires = "machine", conflicts_with = "manifests")]
    pub(super) tokens: bool,
    #[command(flatten)]
    pub(super) live: LiveArgs,
    #[command(flatten)]
    pub(super) azure: AzureArgs,
}

impl DiagnoseArgs {
    /// Without these, there is only evidence.
    pub(super) fn has_objects(&self) -> bool {
        self.machine.is_some() || !self.manifests.is_empty()
    }

    /// As the user gave them, for a command that we suggest.
    pub(super) fn manifest_flags(&self) -> String {
        self.manifests
            .iter()
            .map(|path| format!(" -f {}", shell_word(&path.to_string_lossy())))
            .collect()
    }
}
