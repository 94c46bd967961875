//! From starting to stopped. The first signal drains, and a second ends the process at once.

use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Ready,
    /// Still serving, but asking traffic to leave.
    Draining,
    Closing,
}

pub struct Lifecycle {
    phase: watch::Sender<Phase>,
    signals: [Signal; 2],
}

/// The process waits for each of these to be dropped before it exits.
#[derive(Clone)]
pub struct Shutdown(watch::Receiver<Phase>);

impl Lifecycle {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self {
            phase: watch::Sender::new(Phase::Ready),
            signals: [
                signal(SignalKind::terminate())?,
                signal(SignalKind::interrupt())?,
            ],
        })
    }

    pub fn shutdown(&self) -> Shutdown {
        Shutdown(self.phase.subscribe())
    }

    /// Returns once a signal has come and the work is done. `flush` runs when no request is left.
    /// Those two get `finish_within` after the delay.
    pub async fn run(
        self,
        delay: Duration,
        finish_within: Duration,
        flush: impl Future<Output = ()>,
    ) {
        let Self {
            phase,
            signals: [mut terminate, mut interrupt],
        } = self;
        let mut signalled =
            async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
        signalled().await;
        tracing::info!("draining");
        let drain = async {
            phase.send_replace(Phase::Draining);
            tokio::time::sleep(delay).await;
            phase.send_replace(Phase::Closing);
            let finish = async {
                phase.closed().await;
                flush.await;
            };
            tokio::time::timeout(finish_within, finish).await.is_ok()
        };
        let is_clean = tokio::select! { is_clean = drain => is_clean, () = signalled() => false };
        tracing::info!(finished_all_work = is_clean, "stopped");
    }
}

impl Shutdown {
    pub fn is_ready(&self) -> bool {
        *self.0.borrow() == Phase::Ready
    }

    pub async fn closing(&mut self) {
        drop(self.0.wait_for(|phase| *phase == Phase::Closing).await);
    }
}
