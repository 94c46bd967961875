//! Warning events, whose repeats become one event's count.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::GetParams;

use super::api::{Api, ApiError};
use crate::model::Identity;
use crate::text::sha256_hex;

const MAX_MESSAGE: usize = 1_024;

pub struct Warning {
    /// The same for each repeat and on each replica.
    pub name: String,
    about: Identity,
    reason: &'static str,
    message: String,
}

impl Warning {
    /// Two warnings about one kind of object count as repeats when this text is equal.
    pub fn new(about: Identity, reason: &'static str, sameness: &str, message: &str) -> Self {
        let hash = sha256_hex(format!("{} {} {sameness}", about.kind, about.namespace));
        let name = format!("bootcheck.{hash:.24}");
        Self {
            name,
            about,
            reason,
            message: message.chars().take(MAX_MESSAGE).collect(),
        }
    }

    pub async fn write(&self, api: &Api) -> Result<(), ApiError> {
        self.write_unless_within(api, SignedDuration::ZERO).await
    }

    /// A repeat within `quiet` of the last does not count, and only brings the message up to date.
    pub async fn write_unless_within(
        &self,
        api: &Api,
        quiet: SignedDuration,
    ) -> Result<(), ApiError> {
        let events = api.typed::<Event>(&self.about.namespace);
        let now = Time(Timestamp::now());
        let mut event = api
            .read(&events, &self.name, &GetParams::default())
            .await?
            .unwrap_or_else(|| {
                let mut event = Event {
                    type_: Some("Warning".to_owned()),
                    reason: Some(self.reason.to_owned()),
                    source: Some(EventSource {
                        component: Some("bootcheck".to_owned()),
                        host: None,
                    }),
                    first_timestamp: Some(now.clone()),
                    ..Event::default()
                };
                event.metadata.name = Some(self.name.clone());
                event
            });
        let is_recent = !quiet.is_zero()
            && event
                .last_timestamp
                .as_ref()
                .is_some_and(|last| now.0.duration_since(last.0) < quiet);
        if event
            .message
            .replace(self.message.clone())
            .is_some_and(|earlier| is_recent && earlier == self.message)
        {
            return Ok(());
        }
        let about = self.about.clone();
        event.involved_object = ObjectReference {
            api_version: Some(about.api_version),
            kind: Some(about.kind),
            namespace: Some(about.namespace),
            name: Some(about.name),
            uid: Some(about.uid),
            ..ObjectReference::default()
        };
        if !is_recent {
            event.count = Some(event.count.unwrap_or(0).saturating_add(1));
            event.last_timestamp = Some(now);
        }
        api.write(&events, &event).await
    }
}
