use jiff::Timestamp;

use crate::finding::{Finding, Rule, Severity, Topic};
use crate::model::Machine;
use crate::model::token::{NeededToken, TokenRole, TokenState};
use crate::rules::check::Check;

pub const RULE: &Rule = &Rule {
    code: "token-expired",
    topic: Topic::Machine,
    summary: "The join token is no longer valid",
    detail: "The token in the payload has expired or is gone from the workload cluster, so \
        kubeadm join cannot authenticate, or it has not signed `cluster-info`. For a pool, the token that \
        its scale set was last sent is looked up too. It is looked up only with --tokens.",
    confirmed_by: None,
    remedy: "Delete the machine to have a new token made. If nodes boot slowly, raise the \
        bootstrap controller's --bootstrap-token-ttl.",
};

/// The tokens of a whole cluster are looked up at once, after its machines are assessed.
pub const CHECKS: &[Check] = &[];

pub fn of_token(
    token: &NeededToken,
    machine: &Machine,
    state: &TokenState,
    now: Timestamp,
) -> Option<Finding> {
    let state = match state {
        TokenState::Gone => "is gone from the workload cluster".to_owned(),
        TokenState::Expires(Some(expiry)) if *expiry < now => format!("expired at {expiry:.0}"),
        TokenState::Unsigned if token.role == TokenRole::Stored => {
            return Some(unsigned(&token.id, machine));
        }
        TokenState::Unsigned | TokenState::Expires(_) => return None,
    };
    if token.role != TokenRole::Stored {
        return Some(sent_to_scale_set(token, machine, &state));
    }
    let finding = RULE.error(
        "stored",
        format!(
            "Join token {} in the payload of {} {state}",
            token.id, machine.id
        ),
    );
    if machine.kind.is_single() {
        return Some(finding);
    }
    Some(finding.with_remedy(
        "The bootstrap controller should rotate a pool's token. \
        Look for a refused rotation in the pool's events, then read the controller's log.",
    ))
}

fn unsigned(id: &str, machine: &Machine) -> Finding {
    let what = format!(
        "Join token {id} of {} has not signed cluster-info, so kubeadm cannot trust the cluster",
        machine.id
    );
    RULE.error("unsigned", what).with_remedy(
        "Check that the workload cluster's controller manager runs its bootstrapsigner.",
    )
}

fn sent_to_scale_set(token: &NeededToken, pool: &Machine, state: &str) -> Finding {
    // CAPZ sends a fresh token when it scales out,
    // so an old one matters only to instances that are missing.
    let severity = if pool.progress.missing_nodes() > 0 {
        Severity::Error
    } else {
        Severity::Warning
    };
    let id = &token.id;
    let which = match token.role {
        TokenRole::AfterSent => format!(
            "The scale set of {} was last sent a token from before {id}, which",
            pool.id
        ),
        _ => format!(
            "Join token {id}, which the scale set of {} was last sent,",
            pool.id
        ),
    };
    let what = format!("{which} {state}. Instances that Azure adds or reimages cannot join");
    RULE.finding(severity, "sent", what).with_remedy(
        "Scale the pool up through Cluster API, which sends the present token, then replace the instances that did not join.",
    )
}
