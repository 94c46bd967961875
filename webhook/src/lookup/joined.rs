//! Finds out whether a payload has made a node, and notes those that do.

use std::collections::HashMap;

use bootcheck::cluster::api::{ApiError, Query};
use bootcheck::cluster::{self, objects};
use bootcheck::model::proof::{self, digests_of};
use bootcheck::model::{Facts, Instance, Joined, Machine, Origin, kind};
use bootcheck::payload::Payload;
use futures_util::future::join_all;
use tokio::sync::Semaphore;

use super::cache::{Found, Freshness};
use super::links::Links;
use super::lookups::Lookups;
use super::objects::Wanted;

/// The joined machines that are read for one review.
/// The machines of one set mostly share their payload.
const MAX_CANDIDATES: usize = 12;
const MAX_FROM_ONE_SET: usize = 4;

static LATE_SEARCHES: Semaphore = Semaphore::const_new(8);

impl Lookups {
    /// A machine that joined with this payload,
    /// version and image, if this replica has come across one.
    pub(super) fn known_twin(&self, facts: &Facts, payload: &Payload) -> Option<Joined> {
        digests_of(facts, payload)?
            .iter()
            .find_map(|digest| self.caches.joined_by_digest.get(digest))
    }

    /// Also looks in the cluster's record and among the machines that exist.
    /// `known_twin` then has what it finds.
    pub async fn find_twin(
        &self,
        facts: &Facts<'_>,
        payload: &Payload,
    ) -> Result<Option<Joined>, ApiError> {
        if let Some(twin) = self.known_twin(facts, payload) {
            return Ok(Some(twin));
        }
        let (Some(machine), Some(digests)) = (facts.machine, digests_of(facts, payload)) else {
            return Ok(None);
        };
        self.search_twin(machine, &digests).await
    }

    /// For a request that had no time to look, so that its retry finds the answer at hand.
    pub fn find_twin_later(&self, facts: &Facts) {
        let digests = facts
            .payload()
            .and_then(|payload| digests_of(facts, payload));
        let (Some(machine), Some(digests)) = (facts.machine.cloned(), digests) else {
            return;
        };
        let Ok(turn) = LATE_SEARCHES.try_acquire() else {
            return;
        };
        let lookups = self.clone();
        tokio::spawn(async move {
            drop(lookups.search_twin(&machine, &digests).await);
            drop(turn);
        });
    }

    async fn search_twin(
        &self,
        machine: &Machine,
        digests: &[String],
    ) -> Result<Option<Joined>, ApiError> {
        let recorded = cluster::joined::read(&self.live_api, machine).await;
        if let Some(twin) = recorded
            .iter()
            .flatten()
            .find(|joined| joined.has_one_of(digests))
        {
            self.remember(twin);
            return Ok(Some(twin.clone()));
        }
        let candidates = self.candidates(machine).await?;
        let existing = join_all(
            candidates
                .iter()
                .map(|links| self.joined_by(links, Freshness::cached())),
        )
        .await;
        for (links, read) in candidates.into_iter().zip(&existing) {
            let mut joined = read.iter().flatten().flat_map(|joined| joined.as_ref());
            if let Some(twin) = joined.find(|joined| joined.has_one_of(digests)) {
                self.remember(twin);
                // The record lacks it.
                self.index.note_newly_joined(links);
                return Ok(Some(twin.clone()));
            }
        }
        // What could not be read may have been the proof.
        existing.into_iter().try_for_each(|read| read.map(drop))?;
        recorded.map(|_| None)
    }

    /// Machines with a node that may be like `machine`:
    /// those of its own set first, and then the newest.
    async fn candidates(&self, machine: &Machine) -> Result<Vec<Links>, ApiError> {
        let own = Links::of(machine);
        let mut all = match self.index.joined_like(&own) {
            Some(all) => all,
            None => self
                .referrers(&own.namespace, Freshness::cached())
                .await?
                .joined_like(&own),
        };
        all.sort_by_key(|it| {
            (
                it.controller != own.controller,
                std::cmp::Reverse(it.created),
            )
        });
        let mut taken = HashMap::new();
        all.retain(|it| {
            let count = taken.entry(it.set().to_owned()).or_insert(0);
            *count += 1;
            *count <= MAX_FROM_ONE_SET
        });
        all.truncate(MAX_CANDIDATES);
        Ok(all)
    }

    async fn joined_by(&self, links: &Links, freshness: Freshness) -> Found<Option<Joined>> {
        let key = (
            links.kind.kind(),
            links.namespace.to_string(),
            links.name.to_string(),
        );
        let read = async || {
            Ok(Some(
                self.read_joined(links).await?.map(|(_, joined)| joined),
            ))
        };
        self.caches
            .joined_by_machine
            .get(key, freshness, read)
            .await
    }

    async fn read_joined(&self, links: &Links) -> Result<Option<(Machine, Joined)>, ApiError> {
        let objects = self.read_machine(links, Wanted::SECRET_AND_RECORD, Freshness::live());
        let (objects, instances) = tokio::try_join!(objects, self.instances_of(links))?;
        let Some(objects) = objects else {
            return Ok(None);
        };
        let facts = Facts {
            instances: &instances,
            ..objects.facts()
        };
        let machine = facts
            .machine
            .filter(|it| it.expected_secret().as_deref() == links.secret.as_deref());
        Ok(machine.cloned().zip(proof::joined(&facts)))
    }

    async fn instances_of(&self, links: &Links) -> Result<Vec<(Origin, Instance)>, ApiError> {
        let mut instances = Vec::new();
        if let Some(pool) = links.infra.as_deref().filter(|_| !links.kind.is_single()) {
            let query = Query {
                namespace: Some(&links.namespace),
                ..Query::default()
            };
            let note =
                |object| instances.extend(objects::instance(&object).filter(|it| it.pool == pool));
            self.api.list(kind::POOL_MACHINE, query, note).await?;
        }
        Ok(instances
            .into_iter()
            .map(|instance| (Origin::default(), instance))
            .collect())
    }

    fn remember(&self, joined: &Joined) {
        for digest in &joined.digests {
            self.caches
                .joined_by_digest
                .insert(digest.clone(), joined.clone());
        }
    }

    /// Writes to its cluster's record that this machine has joined.
    pub async fn note_joined(&self, links: &Links) -> Result<(), ApiError> {
        let Some((machine, joined)) = self.read_joined(links).await? else {
            return Ok(());
        };
        self.remember(&joined);
        cluster::joined::add(&self.api, &machine, joined).await
    }
}
