//! The flags with which a command is told to read Azure.

use std::time::Duration;

use anyhow::Context;

use super::cloud::Cloud;
use super::credential::Method;
use super::resource_manager::ResourceManager;

#[derive(clap::Args)]
#[command(next_help_heading = "Azure")]
pub struct AzureArgs {
    /// Also ask Azure; manifests/azure/role.json has the permissions
    #[arg(long, requires = "azure_auth")]
    azure: bool,
    /// How to sign in
    #[arg(long, value_name = "METHOD", env = "BOOTCHECK_AZURE_AUTH")]
    azure_auth: Option<Method>,
    /// The cloud to read
    #[arg(
        long,
        value_name = "CLOUD",
        default_value = "public",
        ignore_case = true
    )]
    azure_cloud: Cloud,
    /// For machines whose objects do not name their subscription
    #[arg(long, value_name = "ID", env = "AZURE_SUBSCRIPTION_ID")]
    pub azure_subscription: Option<String>,
}

impl AzureArgs {
    /// `None` without `--azure`.
    pub fn connect(&self, timeout: Duration) -> anyhow::Result<Option<ResourceManager>> {
        let arm = self
            .azure_auth
            .filter(|_| self.azure)
            .map(|method| ResourceManager::new(method, self.azure_cloud, timeout));
        arm.transpose()
            .context("cannot set up the Azure credential")
    }
}
