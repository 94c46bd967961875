//! A VM's serial console.
//! Azure hands out a URL whose signature is a secret, so no error holds any of it.

use http::{StatusCode, Uri, header};
use http_body_util::{BodyExt, Full};
use serde::Deserialize;
use tokio::time::timeout;

use super::inventory::path_of;
use super::resource_manager::{ArmError, ResourceManager};
use crate::finding::Finding;
use crate::model::azure::Vm;
use crate::outbound::BoxError;
use crate::rules::limits::not_checked::not_read;
use crate::text::{escaped, shell_word};

/// The first boot is at the start.
const MAX_BYTES: usize = 2 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ConsoleError {
    #[error("Azure does not let this identity read it")]
    Forbidden,
    #[error("a deny assignment keeps anyone from reading it")]
    DenyAssignment,
    #[error("{}", ArmError::Throttled)]
    Throttled,
    #[error("boot diagnostics are off for this VM")]
    Off,
    #[error("the VM has not written to it yet")]
    NotWritten,
    #[error(
        "Azure's link to it leads to a host that is not Azure's storage, which is not followed"
    )]
    ForeignHost,
    #[error("Azure's storage cannot be reached")]
    StorageUnreachable,
    #[error("Azure's storage answered {0}")]
    Storage(u16),
    #[error(transparent)]
    Other(ArmError),
}

impl ConsoleError {
    pub fn finding(&self, vm: &Vm) -> Finding {
        let set = if vm.instance.is_some() {
            "virtualMachineScaleSets/"
        } else {
            ""
        };
        let group = shell_word(&vm.resource.group);
        let remedy = match self {
            Self::Forbidden => format!(
                "Grant Microsoft.Compute/{set}virtualMachines/retrieveBootDiagnosticsData/action on the resource group {group}; the role in manifests/azure/role.json has it."
            ),
            Self::DenyAssignment => "Azure Red Hat OpenShift has one on its resource group. Ask its support for the console.".to_owned(),
            Self::Throttled => "Try again in some minutes.".to_owned(),
            Self::Off => "Set diagnostics.boot.storageAccountType in the machine's template, to Managed for CAPZ or AzureManaged for OpenShift, and create the machine again.".to_owned(),
            Self::NotWritten => "That can take five minutes from its start. Try again then.".to_owned(),
            Self::Storage(_) | Self::StorageUnreachable => "Allow this address in the storage account's firewall and in any proxy.".to_owned(),
            Self::ForeignHost | Self::Other(_) => "Take the log from the Azure portal, and give it to --evidence.".to_owned(),
        };
        not_read(name_of(vm), self).with_remedy(remedy)
    }
}

pub fn name_of(vm: &Vm) -> String {
    format!("The serial console of {}", escaped(&vm.name()))
}

pub async fn read(arm: &ResourceManager, vm: &Vm) -> Result<String, ConsoleError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Links {
        serial_console_log_blob_uri: Option<String>,
    }
    let instance = vm
        .instance
        .as_ref()
        .map(|id| format!("/virtualMachines/{id}"))
        .unwrap_or_default();
    let path = format!(
        "{}{instance}/retrieveBootDiagnosticsData?sasUriExpirationTimeInMinutes=5",
        path_of(&vm.resource)
    );
    let links: Links = arm.post(&path).await.map_err(|error| match &error {
        ArmError::Refused { code, .. } if code == "DenyAssignmentAuthorizationFailed" => {
            ConsoleError::DenyAssignment
        }
        ArmError::Refused { status: 403, .. } => ConsoleError::Forbidden,
        ArmError::Throttled => ConsoleError::Throttled,
        ArmError::Refused { code, .. }
            if code == "OperationNotAllowed" || code.contains("BootDiagnostics") =>
        {
            ConsoleError::Off
        }
        _ => ConsoleError::Other(error),
    })?;
    let url = links
        .serial_console_log_blob_uri
        .filter(|url| !url.is_empty())
        .ok_or(ConsoleError::Off)?;
    let is_storage = |uri: &Uri| {
        let host = uri
            .authority()
            .map(|it| it.as_str().trim_end_matches(":443").to_lowercase())
            .unwrap_or_default();
        uri.scheme_str() == Some("https")
            && !host.contains('@')
            && arm.cloud.blob_hosts().iter().any(|end| host.ends_with(end))
    };
    let uri = url
        .parse()
        .ok()
        .filter(is_storage)
        .ok_or(ConsoleError::ForeignHost)?;
    let answer = timeout(arm.timeout, download(arm, uri))
        .await
        .ok()
        .and_then(Result::ok);
    match answer.ok_or(ConsoleError::StorageUnreachable)? {
        // The blob is padded with NULs.
        (status, bytes) if status.is_success() => {
            Some(String::from_utf8_lossy(&bytes).replace(['\0', '\r'], ""))
                .filter(|text| !text.trim().is_empty())
                .ok_or(ConsoleError::NotWritten)
        }
        (StatusCode::NOT_FOUND | StatusCode::RANGE_NOT_SATISFIABLE, _) => {
            Err(ConsoleError::NotWritten)
        }
        (status, _) => Err(ConsoleError::Storage(status.as_u16())),
    }
}

/// With no token, since the URL is its own permission.
async fn download(arm: &ResourceManager, uri: Uri) -> Result<(StatusCode, Vec<u8>), BoxError> {
    let request = http::Request::get(uri)
        .header(header::RANGE, format!("bytes=0-{}", MAX_BYTES - 1))
        .body(Full::default())?;
    let (head, mut body) = arm.client.request(request).await?.into_parts();
    let mut bytes = Vec::new();
    while bytes.len() < MAX_BYTES
        && let Some(frame) = body.frame().await
    {
        bytes.extend(frame?.into_data().unwrap_or_default());
    }
    bytes.truncate(MAX_BYTES);
    Ok((head.status, bytes))
}
