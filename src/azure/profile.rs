//! The description of a VM, as a request to Azure and a Service Operator object both have it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::lenient::{Lenient, List, Text};
use crate::model::Data;
use crate::payload::Guest;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VmProfile {
    pub os_profile: Lenient<Option<OsProfile>>,
    storage_profile: Lenient<StorageProfile>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OsProfile {
    pub custom_data: Option<Value>,
    windows_configuration: Lenient<Option<WindowsConfiguration>>,
    linux_configuration: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WindowsConfiguration {
    additional_unattend_content: List<UnattendContent>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct UnattendContent {
    content: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StorageProfile {
    os_disk: Lenient<OsDisk>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OsDisk {
    os_type: Text,
}

impl OsDisk {
    pub fn guest(&self) -> Option<Guest> {
        match self.os_type.to_ascii_lowercase().as_str() {
            "linux" => Some(Guest::Linux),
            "windows" => Some(Guest::Windows),
            _ => None,
        }
    }
}

impl VmProfile {
    pub fn custom_data(&self) -> Data {
        match self
            .os_profile
            .as_ref()
            .and_then(|profile| profile.custom_data.as_ref())
        {
            None => Data::Missing,
            Some(encoded) => encoded.as_str().map_or(Data::NotBase64, Data::from_base64),
        }
    }

    pub fn guest(&self) -> Option<Guest> {
        let os = self.os_profile.as_ref();
        let windows = os.and_then(|os| os.windows_configuration.as_ref());
        // OpenShift has Windows run the data as a script at the first logon.
        let mut unattend = windows
            .into_iter()
            .flat_map(|windows| windows.additional_unattend_content.iter());
        if unattend.any(|setting| setting.content.contains("CustomData.bin")) {
            return Some(Guest::PowerShell);
        }
        let is_linux = os.is_some_and(|os| os.linux_configuration.is_some());
        self.storage_profile
            .os_disk
            .guest()
            .or(windows.map(|_| Guest::Windows))
            .or(is_linux.then_some(Guest::Linux))
    }
}
