//! What the servers read: a path and a body for the gate, and an object of a review.
#![no_main]

use bootcheck::azure::names::{self, ResourceId};
use bootcheck::azure::request::VmRequest;
use bootcheck::cluster::{Fleet, Origin};
use bootcheck::custody::Record;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (path, body) = text.split_once('\n').unwrap_or(("", text));
    if let Some(resource) = ResourceId::parse(path) {
        names::may_be_shortened(&names::on_windows(&resource.name, resource.is_scale_set), resource.is_scale_set);
        VmRequest::parse(resource, body.as_bytes());
    }
    if let Ok(object) = serde_json::from_str(body) {
        let mut fleet = Fleet::default();
        fleet.add(&object, Origin::default());
        fleet.machines.iter().for_each(|(_, machine)| drop(Record::name_for(machine)));
    }
});
