//! The one way from a Secret or a request to Azure to the machines that it is for.
//!
//! The index gives names at once, but may lag.
//! So each machine is read and confirmed, and where none is, the API server is searched.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::records;
use bootcheck::model::Secret;
use bootcheck::model::azure::VmRequest;
use futures_util::future::try_join_all;

use super::cache::Freshness;
use super::links::Links;
use super::locate::is_made_by;
use super::lookups::Lookups;
use super::objects::{Objects, Wanted};
use crate::index::View;

/// Of the machines that share a Secret. Those that still need it come first.
pub const MAX_MACHINES: usize = 8;

/// What a machine is looked for by.
#[derive(Clone, Copy)]
pub enum Clue<'a> {
    Secret(&'a Secret),
    Vm(&'a VmRequest),
}

impl Clue<'_> {
    /// A machine may have changed, or have been replaced by another of its name,
    /// since the index saw it.
    fn fits(self, objects: &Objects) -> bool {
        let Some(machine) = &objects.machine else {
            return false;
        };
        match self {
            Self::Secret(secret) => {
                let renderer = secret.rendered_by.as_ref().map(|(_, owner)| &owner.name);
                let has_rendered_it =
                    renderer.is_some() && machine.config().map(|config| &config.name) == renderer;
                has_rendered_it || machine.expected_secret().as_ref() == Some(&secret.id.name)
            }
            Self::Vm(request) => {
                request.is_openshift
                    || objects
                        .infra
                        .as_ref()
                        .is_some_and(|infra| is_made_by(request, infra))
            }
        }
    }
}

impl Lookups {
    /// What the index says, with no read.
    pub fn indexed(&self, clue: Clue, view: View) -> Vec<Links> {
        match clue {
            Clue::Secret(secret) => {
                self.index
                    .of_secret(&secret.id.namespace, &secret.id.name, MAX_MACHINES, view)
            }
            // OpenShift's machines have their VM's name, so one list finds them for certain.
            Clue::Vm(request) if request.is_openshift && view == View::Current => Vec::new(),
            Clue::Vm(request) => self.index.of_vm(request, view),
        }
    }

    /// What the API server says, without the index.
    /// `limit` is for the machines that share a Secret.
    pub async fn search(
        &self,
        clue: Clue<'_>,
        limit: usize,
        freshness: Freshness,
    ) -> Result<Vec<Links>, ApiError> {
        let secret = match clue {
            Clue::Secret(secret) => secret,
            Clue::Vm(request) => return Box::pin(self.locate(request, freshness)).await,
        };
        let namespace = &secret.id.namespace;
        if let Some(config) = self.config_of(secret, freshness).await?
            && let Some((kind, owner)) = &config.machine
        {
            return Ok(vec![Links::guessed(*kind, &owner.name, &config, secret)]);
        }
        Ok(self
            .referrers(namespace, freshness)
            .await?
            .of_secret(&secret.id.name, limit))
    }

    /// The machines with their objects. `indexed` is what the index said.
    /// If that is right, this is one round of reads.
    pub async fn find(
        &self,
        clue: Clue<'_>,
        indexed: &[Links],
        wanted: Wanted,
        freshness: Freshness,
    ) -> Result<Vec<Objects>, ApiError> {
        let found = self.confirm(clue, indexed, wanted, freshness).await?;
        let is_complete = match clue {
            _ if found.is_empty() => false,
            Clue::Secret(_) => true,
            Clue::Vm(request) => self.are_all_of_name(request, &found, freshness).await?,
        };
        if is_complete {
            return Ok(found);
        }
        let searched = self.search(clue, MAX_MACHINES, freshness).await?;
        self.confirm(clue, &searched, wanted, freshness).await
    }

    /// The machines as the watches last showed them, for when reads fail.
    pub fn find_last_seen(&self, clue: Clue) -> Vec<Objects> {
        let indexed = self.indexed(clue, View::LastSeen);
        indexed
            .iter()
            .map(|links| self.index.last_seen_around(Arc::new(links.machine())))
            .collect()
    }

    async fn confirm(
        &self,
        clue: Clue<'_>,
        candidates: &[Links],
        wanted: Wanted,
        freshness: Freshness,
    ) -> Result<Vec<Objects>, ApiError> {
        let read = try_join_all(
            candidates
                .iter()
                .map(|links| self.read_machine(links, wanted, freshness)),
        )
        .await?;
        Ok(read
            .into_iter()
            .flatten()
            .filter(|objects| clue.fits(objects))
            .collect())
    }

    /// A machine with its objects: one round of reads if `links` are still right, and two if not.
    /// `None` if it is gone.
    pub async fn read_machine(
        &self,
        links: &Links,
        wanted: Wanted,
        freshness: Freshness,
    ) -> Result<Option<Objects>, ApiError> {
        let machine = self.machine(links.kind, &links.namespace, &links.name, freshness);
        let (machine, mut objects) =
            tokio::try_join!(machine, self.read_around(links, wanted, freshness))?;
        let Some(machine) = machine else {
            return Ok(None);
        };
        let now = Links::of(&machine);
        let has_other_objects =
            now.infra != links.infra || now.config != links.config || now.cluster != links.cluster;
        let has_other_secret = wanted.secret && now.secret != links.secret;
        if machine.is_azure && (has_other_objects || has_other_secret) {
            objects = self.read_around(&now, wanted, freshness).await?;
        }
        Ok(Some(Objects {
            machine: Some(machine),
            ..objects
        }))
    }

    /// The objects that `links` names, but not the machine itself, in one round of reads.
    pub async fn read_around(
        &self,
        links: &Links,
        wanted: Wanted,
        freshness: Freshness,
    ) -> Result<Objects, ApiError> {
        let namespace = &links.namespace;
        let infra = async {
            let Some(name) = &links.infra else {
                return Ok(None);
            };
            self.infra(links.kind.infra_kind(), namespace, name, freshness)
                .await
        };
        let records = async {
            if !wanted.record {
                return Ok(Vec::new());
            }
            Box::pin(records::read(
                &self.live_api,
                links.kind,
                namespace,
                &links.name,
            ))
            .await
        };
        let config = self.linked_config(links, freshness);
        let secret = self.secret(
            namespace,
            links.secret.as_deref().filter(|_| wanted.secret),
            freshness,
        );
        let cluster = self.cluster(
            namespace,
            links.cluster.as_deref().filter(|_| wanted.cluster),
            freshness,
        );
        let (infra, config, secret, cluster, records) =
            tokio::try_join!(infra, config, secret, cluster, records)?;
        Ok(Objects {
            infra,
            config,
            secret,
            cluster,
            records,
            ..Objects::default()
        })
    }
}
