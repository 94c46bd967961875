//! Saved manifests, the objects in them, and the payloads predicted from configs.
#![no_main]

use bootcheck::cluster::manifest::{Content, read};
use bootcheck::cluster::template::Template;
use bootcheck::cluster::{Fleet, Origin};
use bootcheck::examine::{Afresh, Ignore, Vantage};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Content::Objects(entries)) = read(bytes) else { return };
    let mut fleet = Fleet::default();
    for entry in &entries {
        fleet.add(&entry.object, Origin::default());
        Template::of(&entry.object).map(|template| template.predict(None, Ignore::default()));
    }
    for (origin, machine) in &fleet.machines {
        fleet.case(*origin, machine).examine(Vantage::Report, &Afresh);
    }
});
