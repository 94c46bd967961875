//! Counts the controllers' pods that lack the gate.
//! Injection fails open, so nothing else would show them.

use std::time::Duration;

use bootcheck::cluster::api::Api;
use bootcheck::cluster::pods;

use crate::metrics::Counted;

const EVERY: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Controller {
    namespace: String,
    labels: String,
}

pub fn parse_controller(text: &str) -> Result<Controller, &'static str> {
    let (namespace, labels) = text
        .split_once(':')
        .ok_or("expected a namespace, a colon and labels")?;
    Ok(Controller {
        namespace: namespace.to_owned(),
        labels: labels.to_owned(),
    })
}

pub async fn keep_counting(api: Api, controllers: Vec<Controller>) {
    let mut counted: Vec<Vec<Counted>> = controllers.iter().map(|_| Vec::new()).collect();
    loop {
        for (Controller { namespace, labels }, counted) in controllers.iter().zip(&mut counted) {
            match pods::list(&api, Some(namespace), labels).await {
                Ok(all) => {
                    *counted = all
                        .iter()
                        .filter(|pod| pods::gate_of(pod).is_none())
                        .map(|_| Counted::without_gate())
                        .collect()
                }
                Err(error) => {
                    tracing::warn!(namespace, %error, "cannot list the controller's pods")
                }
            }
        }
        tokio::time::sleep(EVERY).await;
    }
}
