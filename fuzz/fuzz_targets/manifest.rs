//! Saved manifests, the objects in them, and the payloads predicted from configs.
#![no_main]

use bootcheck::analysis::{Context, assess, predict};
use bootcheck::cluster::objects;
use bootcheck::files::manifest::{Content, read};
use bootcheck::model::{Fleet, Origin};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Content::Objects(entries)) = read(bytes) else { return };
    let mut fleet = Fleet::default();
    for entry in &entries {
        bootcheck::files::add_to(&mut fleet, &entry.object, Origin::default());
        objects::template(&entry.object).map(|template| predict(&template, None));
    }
    for (origin, machine) in &fleet.machines {
        assess(machine.id.clone(), &fleet.facts(*origin, machine), &Context::default());
    }
});
