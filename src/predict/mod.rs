//! The payload that a bootstrap config or a ClusterClass is going to give.

mod declared;
mod documents;
mod draft;
mod estimate;
mod forecast;
mod layout;
mod other_providers;
pub mod topology;

pub use declared::declared_by;
pub use draft::Draft;
pub use estimate::SizeEstimate;
pub use forecast::{Forecast, PredictedPayload, Target};
