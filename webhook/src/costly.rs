//! Runs work that may take long on threads that serve no request,
//! so that other requests do not wait for it.

use std::time::Duration;

use bootcheck::finding::Finding;
use bootcheck::rules::limits::unverified;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

/// Each turn may hold a parser's working memory, so there are few.
static PAYLOAD_TURNS: Semaphore = Semaphore::const_new(1);
/// Two, so that one slow ClusterClass holds up no other.
static TEMPLATE_TURNS: Semaphore = Semaphore::const_new(2);
const LONGEST_WAIT_OF_TEMPLATE: Duration = Duration::from_secs(1);

/// Work whose caller stops waiting before its turn is never begun. `None` if it panics.
pub async fn judge_payload<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    run(PAYLOAD_TURNS.acquire().await.ok()?, work).await
}

/// A template's faults are met again in its Secrets, so it does not wait long.
/// The error says that it was not judged.
pub async fn judge_template<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Box<Finding>> {
    let judged = async {
        run(
            timeout(LONGEST_WAIT_OF_TEMPLATE, TEMPLATE_TURNS.acquire())
                .await
                .ok()?
                .ok()?,
            work,
        )
        .await
    };
    let busy = || unverified::not_judged("The template", "bootcheck is busy with others");
    judged
        .await
        .ok_or_else(|| Box::new(busy().with_remedy("Run `bootcheck check` on it.")))
}

async fn run<T: Send + 'static>(
    turn: SemaphorePermit<'static>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let in_turn = move || {
        let _turn = turn;
        work()
    };
    tokio::task::spawn_blocking(in_turn).await.ok()
}
