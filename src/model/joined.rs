//! Payloads that have made a node. They are kept as digests, in one record for each cluster.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Machine;
use crate::text::sha256_hex;

const MAX_FOR_ROLLOUT: usize = 4;
const MAX_FOR_CLUSTER: usize = 256;

/// A machine that joined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joined {
    /// Its deployment, set or control plane, or else its own name.
    pub rollout: String,
    pub machine: String,
    /// See `proof::digests_of`.
    pub digests: Vec<String>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Joined {
    pub fn new(machine: &Machine, digests: Vec<String>) -> Self {
        Self {
            rollout: machine
                .family
                .clone()
                .unwrap_or_else(|| machine.id.name.clone()),
            machine: machine.id.name.clone(),
            digests,
            unknown: Map::new(),
        }
    }

    pub fn has_one_of(&self, digests: &[String]) -> bool {
        self.digests.iter().any(|digest| digests.contains(digest))
    }

    /// Adds it, unless the rollout has this payload already.
    /// When full, drops the oldest entry, of the same rollout if that has many.
    pub fn add_to(self, all: &mut Vec<Self>) {
        if all
            .iter()
            .any(|known| known.rollout == self.rollout && known.has_one_of(&self.digests))
        {
            return;
        }
        let of_rollout: Vec<_> = (0..all.len())
            .filter(|index| all[*index].rollout == self.rollout)
            .collect();
        if of_rollout.len() >= MAX_FOR_ROLLOUT {
            all.remove(of_rollout[0]);
        } else if all.len() >= MAX_FOR_CLUSTER {
            all.remove(0);
        }
        all.push(self);
    }

    /// The name of the record for this machine's cluster.
    /// The hash keeps it apart from any machine's.
    pub fn record_name(machine: &Machine) -> String {
        let cluster = machine.cluster.as_deref().unwrap_or_default();
        let letters: String = cluster
            .chars()
            .filter(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
            .take(63)
            .collect();
        format!("joined-{letters}-{:.8}", sha256_hex(cluster))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(rollout: &str, digest: usize) -> Joined {
        Joined {
            rollout: rollout.into(),
            machine: "a".into(),
            digests: vec![digest.to_string()],
            unknown: Map::new(),
        }
    }

    #[test]
    fn a_busy_rollout_never_pushes_out_a_quiet_one() {
        let mut all = vec![joined("quiet", 0)];
        (0..1_000).for_each(|count| joined("busy", count / 2).add_to(&mut all));
        assert_eq!(
            all,
            [
                ("quiet", 0),
                ("busy", 496),
                ("busy", 497),
                ("busy", 498),
                ("busy", 499)
            ]
            .map(|(a, b)| joined(a, b))
        );
        (0..1_000).for_each(|count| joined(&count.to_string(), 0).add_to(&mut all));
        assert_eq!(all.len(), MAX_FOR_CLUSTER);
    }
}
