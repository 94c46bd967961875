//! The clouds that CAPZ can use.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Cloud {
    #[value(alias = "AzurePublicCloud")]
    Public,
    #[value(alias = "AzureUSGovernmentCloud")]
    Usgovernment,
    #[value(alias = "AzureChinaCloud")]
    China,
}

impl Cloud {
    pub const ALL: [Self; 3] = [Self::Public, Self::Usgovernment, Self::China];

    pub fn resource_manager(self) -> &'static str {
        match self {
            Self::Public => "management.azure.com",
            Self::Usgovernment => "management.usgovcloudapi.net",
            Self::China => "management.chinacloudapi.cn",
        }
    }

    /// The DNS suffixes of its storage accounts, including those that Azure manages.
    pub fn blob_hosts(self) -> [&'static str; 2] {
        match self {
            Self::Public => [".blob.core.windows.net", ".blob.storage.azure.net"],
            Self::Usgovernment => [
                ".blob.core.usgovcloudapi.net",
                ".blob.storage.usgovcloudapi.net",
            ],
            Self::China => [
                ".blob.core.chinacloudapi.cn",
                ".blob.storage.chinacloudapi.cn",
            ],
        }
    }

    /// Its name in an AzureCluster's `azureEnvironment`.
    pub fn environment(self) -> &'static str {
        match self {
            Self::Public => "AzurePublicCloud",
            Self::Usgovernment => "AzureUSGovernmentCloud",
            Self::China => "AzureChinaCloud",
        }
    }
}
