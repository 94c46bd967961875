//! Finds the machines that refer to an object by listing a namespace.
//! This serves when the index does not.

use bootcheck::cluster::api::{Api, ApiError, Query};
use bootcheck::cluster::objects;
use bootcheck::model::MachineKind;
use futures_util::future::try_join_all;

use super::links::Links;

/// About what the names of one machine take.
const BYTES_EACH: usize = size_of::<Links>() + 200;

pub struct Referrers(Vec<Links>);

impl Referrers {
    pub async fn read(api: &Api, namespace: &str) -> Result<Self, ApiError> {
        let of_kind = async |kind: MachineKind| {
            let query = Query {
                namespace: Some(namespace),
                ..Query::default()
            };
            let mut found = Vec::new();
            api.list(kind.kind(), query, |object| {
                found.extend(objects::machine(&object).as_ref().map(Links::of))
            })
            .await?;
            Ok::<_, ApiError>(found)
        };
        let kinds = MachineKind::ALL
            .into_iter()
            .filter(|kind| kind.secret_key().is_some());
        Ok(Self(
            try_join_all(kinds.map(of_kind))
                .await?
                .into_iter()
                .flatten()
                .collect(),
        ))
    }

    pub fn memory(&self) -> usize {
        self.0.len() * BYTES_EACH
    }

    pub fn of_secret(&self, name: &str, limit: usize) -> Vec<Links> {
        let referrers = self
            .0
            .iter()
            .filter(|links| links.secret.as_deref() == Some(name) && !links.is_settled());
        Links::most_needy(referrers, limit)
            .into_iter()
            .cloned()
            .collect()
    }

    pub fn joined_like(&self, own: &Links) -> Vec<Links> {
        self.0
            .iter()
            .filter(|links| links.has_joined_like(own))
            .cloned()
            .collect()
    }

    pub fn of_infra(&self, is_pool: bool, name: &str) -> Option<Links> {
        self.0
            .iter()
            .find(|links| links.infra.as_deref() == Some(name) && links.kind.is_single() != is_pool)
            .cloned()
    }
}
