//! The cause that each of Azure's error codes stands for.

use crate::finding::Cause::{self, *};
use crate::model::azure_codes;

pub const CODES: &[(&str, Cause)] = &[
    ("QuotaExceeded ResourceQuotaExceeded PublicIPCountLimitReached", QuotaExceeded),
    ("PlatformImageNotFound GalleryImageNotFound ImageNotFound ImageVersionDeprecated", ImageNotFound),
    ("MarketplacePurchaseEligibilityFailed ResourcePurchaseValidationFailed VMMarketplaceInvalidInput", ImageTerms),
    ("InvalidAvailabilityZone AvailabilityZoneNotSupported", ZoneInvalid),
    ("VMSizeIsNotPermittedToEnableAcceleratedNetworking", SizeUnfit),
    ("SkuNotAvailable", SizeUnavailable),
    (
        "OverconstrainedZonalAllocationRequest OverconstrainedAllocationRequest ZonalAllocationFailed AllocationFailed",
        NoCapacity,
    ),
    (
        "LinkedAuthorizationFailed AuthorizationFailed RequestDisallowedByPolicy RequestDisallowedByAzure ScopeLocked",
        AzureDenied,
    ),
    ("ExpiredAuthenticationToken InvalidAuthenticationTokenTenant InvalidAuthenticationToken", ControllerSignIn),
    ("SubnetIsFull", SubnetFull),
    ("OSProvisioningTimedOut", ProvisioningTimedOut),
    ("OSProvisioningClientError", ProvisioningError),
    ("OSProvisioningInternalError VMStartTimedOut InternalDiskManagementError", AzureFault),
    ("VMExtensionProvisioningError VMExtensionProvisioningTimeout", ExtensionFailed),
    (azure_codes::GATE_ERROR, GateCannotForward),
];

/// `OperationNotAllowed` means a quota only by its message, which the controllers' signatures read.
pub fn cause_of(code: &str) -> Option<Cause> {
    let listed = CODES.iter().find(|(codes, _)| codes.split(' ').any(|known| known == code));
    listed.map(|(_, cause)| *cause).or(azure_codes::means_no_guest(code).then_some(AzureRefused))
}
