//! Runs work that may take long on a thread of its own, one piece at a time, so that other requests do not wait.

use tokio::sync::Semaphore;

static TURN: Semaphore = Semaphore::const_new(1);

/// Work whose caller stops waiting before its turn is never begun. `None` if it panics.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let turn = TURN.acquire().await;
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    })
    .await
    .ok()
}
