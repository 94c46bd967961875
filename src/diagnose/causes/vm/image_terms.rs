use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "image-terms",
    summary: "The marketplace image's terms are not accepted, or its plan is missing",
    remedy: "Run `az vm image terms accept` for it, and give the image its plan in the \
        template.",
    party: Party::Subscription,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Azure, &["MarketplacePurchaseEligibilityFailed"]),
        (Voice::Azure, &["ResourcePurchaseValidationFailed"]),
        (Voice::Azure, &["VMMarketplaceInvalidInput"]),
    ],
};
