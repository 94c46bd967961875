//! Judgements, cached by the judge's whole input.
//! Costly ones are made apart from the threads that serve.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::judge::{Judgement, judge, judge_quickly};
use bootcheck::model::{Input, InputKey};
use bootcheck::payload::Payload;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use crate::costly;

const CAPACITY_BYTES: u64 = 1 << 20;
const ENTRY_BYTES: usize = 500;

pub struct Verdicts(Cache<InputKey, Arc<Judgement>>);

impl Default for Verdicts {
    fn default() -> Self {
        let weigh = |_: &InputKey, judgement: &Arc<Judgement>| {
            (ENTRY_BYTES * (1 + judgement.count_findings())) as u32
        };
        let cache = Cache::builder()
            .eviction_policy(EvictionPolicy::lru())
            .max_capacity(CAPACITY_BYTES)
            .weigher(weigh);
        Self(cache.time_to_live(Duration::from_secs(600)).build())
    }
}

impl Verdicts {
    /// `input` holds the bytes of `payload`.
    pub async fn judge(&self, payload: &Payload, input: Input<'_>) -> Arc<Judgement> {
        let key = input.key(payload.fingerprint());
        let cached = self.0.get(&key);
        crate::metrics::count_cache("verdict", cached.is_some());
        if let Some(judgement) = cached {
            return judgement;
        }
        if let Some(judgement) = judge_quickly(input).map(Arc::new) {
            self.0.insert(key, Arc::clone(&judgement));
            return judgement;
        }
        let cache = self.0.clone();
        let payload = payload.clone();
        let declared = input.declared.cloned();
        let Input {
            guest,
            provider,
            version,
            ..
        } = input;
        let work = move || {
            judge(Input {
                bytes: payload.expose(),
                guest,
                provider,
                version,
                declared: declared.as_ref(),
            })
        };
        // Cached on that thread, so that the work is not lost if the review gives up waiting.
        costly::judge_payload(move || cache.get_with(key, || Arc::new(work())))
            .await
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn two_kubernetes_versions_do_not_share_a_verdict() {
        let payload = Payload::new(
            "#cloud-config\nwrite_files:\n- path: /etc/join.yaml\n  content: |\n    kind: JoinConfiguration\n    \
            nodeRegistration: {kubeletExtraArgs: {azure-container-registry-config: /etc/kubernetes/azure.json}}\n\
            runcmd: [kubeadm join --config /etc/join.yaml]\n",
        );
        let verdicts = Verdicts::default();
        for (version, expected) in [
            ("1.29", None),
            ("1.30", Some("flag-removed")),
            ("1.29", None),
        ] {
            let input = Input {
                version: version.parse().ok(),
                ..Input::new(payload.expose(), Some(bootcheck::payload::Guest::Linux))
            };
            let judgement = verdicts.judge(&payload, input).await;
            assert_eq!(
                judgement.findings().first().map(|finding| finding.code()),
                expected,
                "{version}"
            );
        }
    }
}
