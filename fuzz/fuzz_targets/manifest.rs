//! Saved manifests, the objects in them, and the payloads predicted from configs.
#![no_main]

use bootcheck::cluster::objects;
use bootcheck::diagnose::{Context, assess};
use bootcheck::files::manifest;
use bootcheck::judge::{predict, predict_class_alone};
use bootcheck::model::{Fleet, Origin, Use};

libfuzzer_sys::fuzz_target!(|input: &[u8]| bootcheck_fuzz::run(input, read));

fn read(bytes: &[u8]) {
    let mut fleet = Fleet::default();
    let _ = manifest::read(bytes, &mut |entry| {
        bootcheck::files::add_to(&mut fleet, &entry.object, Origin::default());
        objects::template(&entry.object).map(|template| predict(&template, &[Use::default()]));
        objects::class(&entry.object).map(|class| predict_class_alone(&class));
    });
    for (origin, machine) in &fleet.machines {
        assess(
            machine.id.clone(),
            &fleet.facts(*origin, machine),
            &Context::default(),
        );
    }
}
