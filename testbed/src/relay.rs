//! A TCP relay on loopback. It plays a Service in front of replicas, or a network that fails.

use std::sync::{Arc, LazyLock};

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

/// For the servers that run inside this process.
pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime"));

pub(crate) fn listen() -> (TcpListener, u16) {
    let listener = RUNTIME
        .block_on(TcpListener::bind("127.0.0.1:0"))
        .expect("a port");
    let port = listener.local_addr().expect("an address").port();
    (listener, port)
}

#[derive(Clone, PartialEq)]
enum State {
    To(Vec<u16>),
    Stalled,
    Cut,
}

pub struct Relay {
    pub port: u16,
    state: Arc<watch::Sender<State>>,
}

impl Relay {
    pub fn to(ports: &[u16]) -> Self {
        let (listener, port) = listen();
        let state = Arc::new(watch::Sender::new(State::To(ports.to_vec())));
        let watched = state.subscribe();
        RUNTIME.spawn(async move {
            for turn in 0.. {
                let Ok((client, _)) = listener.accept().await else {
                    continue;
                };
                tokio::spawn(carry(client, watched.clone(), turn));
            }
        });
        Self { port, state }
    }

    /// New connections go to these by turns. Open ones stay where they are, as with a Service.
    pub fn route(&self, ports: &[u16]) {
        self.state.send_replace(State::To(ports.to_vec()));
    }

    /// Connections stay open and carry nothing.
    pub fn stall(&self) {
        self.state.send_replace(State::Stalled);
    }

    /// Connections are closed.
    pub fn cut(&self) {
        self.state.send_replace(State::Cut);
    }
}

async fn carry(mut client: TcpStream, mut state: watch::Receiver<State>, turn: usize) {
    let first = state.borrow().clone();
    if let State::To(ports) = first {
        let Ok(mut server) = TcpStream::connect(("127.0.0.1", ports[turn % ports.len()])).await
        else {
            return;
        };
        drop((client.set_nodelay(true), server.set_nodelay(true)));
        tokio::select! {
            biased;
            _ = state.wait_for(|state| !matches!(state, State::To(_))) => {}
            _ = tokio::io::copy_bidirectional(&mut client, &mut server) => return,
        }
    }
    drop(state.wait_for(|state| *state != State::Stalled).await);
}
