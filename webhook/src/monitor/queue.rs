//! A kube-runtime `Controller` for cases.
//!
//! A case is no one object: it may be a Machine, a pool or a deleted instance, in any namespace.
//! So the controller watches stand-in objects, which have only the case's key as their name.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::runtime::controller::{Action, Config, Controller};
use kube::runtime::watcher::Event;
use kube::runtime::{WatchStreamExt, reflector};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

const PAUSE_AFTER_PANIC: Duration = Duration::from_secs(600);

pub struct Queue(mpsc::UnboundedSender<Event<DynamicObject>>);

/// The other end of a queue.
pub struct Worker(Controller<DynamicObject>);

fn resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("bootcheck.dev", "v1", "Case"))
}

/// At most `concurrency` cases are worked on at once, and none twice at once.
pub fn new(concurrency: u16) -> (Queue, Worker) {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let events = stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok);
    let writer = reflector::store::Writer::new(resource());
    let reader = writer.as_reader();
    let controller = Controller::for_stream_with(
        reflector(writer, events).applied_objects(),
        reader,
        resource(),
    );
    let queue = Queue(sender);
    // A controller does nothing until its store has been filled once.
    queue.send(Event::Init);
    queue.send(Event::InitDone);
    (
        queue,
        Worker(controller.with_config(Config::default().concurrency(concurrency))),
    )
}

impl Queue {
    pub fn add(&self, key: &str) {
        self.send(Event::Apply(DynamicObject::new(key, &resource())));
    }

    /// For a key that will never come again.
    pub fn forget(&self, key: &str) {
        self.send(Event::Delete(DynamicObject::new(key, &resource())));
    }

    fn send(&self, event: Event<DynamicObject>) {
        // The worker ends only when we stop leading.
        drop(self.0.send(event));
    }
}

impl Worker {
    /// `reconcile` gets a case's key, and says when to come back to it.
    pub async fn run<C, F>(self, context: Arc<C>, reconcile: impl Fn(Arc<C>, String) -> F)
    where
        F: Future<Output = Action> + Send + 'static,
    {
        let reconcile = |case: Arc<DynamicObject>, context| {
            let action = reconcile(context, case.metadata.name.clone().unwrap_or_default());
            async {
                // On a task of its own, so that a panic over one case leaves the others running.
                let mut task = JoinSet::new();
                task.spawn(action);
                let action = task.join_next().await.and_then(Result::ok);
                Ok::<_, Infallible>(action.unwrap_or(Action::requeue(PAUSE_AFTER_PANIC)))
            }
        };
        let results = self
            .0
            .run(reconcile, |_, never, _| match *never {}, context);
        results.for_each(|_| async {}).await;
    }
}
