//! What the servers read: a path and a body for the gate, and an object of a review.
#![no_main]

use bootcheck::cluster::objects;
use bootcheck::model::azure::{ResourceId, may_be_shortened, name_on_windows};
use bootcheck::model::{Fleet, Origin, Record};

libfuzzer_sys::fuzz_target!(|input: &[u8]| bootcheck_fuzz::run(input, read));

fn read(bytes: &[u8]) {
    let Ok(text) = std::str::from_utf8(bytes) else {
        return;
    };
    let (path, body) = text.split_once('\n').unwrap_or(("", text));
    if let Some(resource) = ResourceId::parse(path) {
        may_be_shortened(
            &name_on_windows(&resource.name, resource.is_scale_set),
            resource.is_scale_set,
        );
        bootcheck::azure::request::parse(resource, body.as_bytes());
    }
    if let Ok(object) = serde_json::from_str(body) {
        let mut fleet = Fleet::default();
        objects::add_to(&mut fleet, &object, Origin::default());
        fleet
            .machines
            .iter()
            .for_each(|(_, machine)| drop(Record::names_for(machine.kind, &machine.id.name)));
    }
}
