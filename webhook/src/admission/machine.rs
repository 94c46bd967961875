//! A machine that gets or changes its payload.

use std::sync::Arc;

use bootcheck::cluster::Machine;
use bootcheck::cluster::api::ApiError;
use bootcheck::examine::{Case, Exemption, Vantage, excuse_old_errors};
use bootcheck::finding::{Code, has_error};
use bootcheck::payload::Payload;

use super::review::Ruling;
use crate::lookup::{Freshness, Lookups};
use crate::publish::Admission;

pub struct MachineWrite {
    pub machine: Arc<Machine>,
    pub old: Option<Box<Machine>>,
    pub is_restore: bool,
}

impl MachineWrite {
    pub async fn rule(&self, lookups: &Lookups) -> Result<Ruling, ApiError> {
        let (machine, cached) = (&self.machine, Freshness::cached());
        let read_secret = lookups.secret(&machine.id.namespace, machine.secret_name.as_deref().unwrap_or_default());
        let (secret, mut around) = tokio::try_join!(read_secret, lookups.surround(Arc::clone(machine), cached))?;
        let mut findings = around.case(secret.as_ref(), None).examine(Vantage::Release, lookups.judge()).findings;
        let (mut record, mut exemption) = (None, self.is_restore.then_some(Exemption::Restoring));
        // A refusal rests on live reads, and the record may show that a seeming cut is a changed config.
        if findings.iter().any(|finding| finding.is_error() || finding.code == Code::Truncated) {
            let cluster =
                lookups.cluster(&machine.id.namespace, machine.cluster.as_deref().filter(|_| self.old.is_none()));
            let live = tokio::try_join!(
                lookups.surround(Arc::clone(machine), cached.live()),
                lookups.record(machine),
                cluster
            )?;
            (around, record) = (live.0, live.1);
            exemption = exemption.or(live.2.filter(|cluster| cluster.is_paused).map(|_| Exemption::Moving));
            findings =
                around.case(secret.as_ref(), record.as_ref()).examine(Vantage::Release, lookups.judge()).findings;
        }

        let case = around.case(secret.as_ref(), record.as_ref());
        case.ignore().apply(&mut findings);
        exemption.or(Exemption::of(&case)).inspect(|exemption| exemption.apply(&mut findings));
        // Naming another Secret is always new, but a payload in the spec is rewritten in place.
        if let Some(old) = self.old.as_deref().filter(|old| old.inline.is_some() && has_error(&findings)) {
            excuse_old_errors(&mut findings, &case, &Case { machine: Some(old), ..case }, lookups.judge());
        }

        let fingerprint = case.payload().map(Payload::fingerprint);
        fingerprint.inspect(|fingerprint| crate::metrics::observe_payload(fingerprint.bytes));
        let mut ruling = Ruling::default();
        ruling.add(Some(machine), self.old.is_some(), fingerprint, findings);
        ruling.admission = fingerprint.map(|fingerprint| Admission::Machine {
            machine: machine.as_ref().into(),
            secret_name: machine.secret_name.clone(),
            fingerprint: fingerprint.clone(),
        });
        Ok(ruling)
    }
}
