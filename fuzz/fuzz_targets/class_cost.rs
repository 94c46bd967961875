//! ClusterClasses with generated Go templates that build large values.
#![no_main]

use bootcheck::judge::predict_class_alone;
use bootcheck::model::Identity;
use bootcheck::predict::topology::Class;
use bootcheck_fuzz::grammar::GO;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let template = r#"{{$a := list 1}}{{$b := "x"}}{{$c := 2}}"#.to_owned() + &GO.template(choices);
    let operation = json!({"op": "add", "path": "/spec/template/spec/preKubeadmCommands/-", "valueFrom": {"template": template}});
    let selector =
        json!({"kind": "KubeadmControlPlaneTemplate", "matchResources": {"controlPlane": true}});
    let spec = json!({
        "controlPlane": {"templateRef": {"kind": "KubeadmControlPlaneTemplate", "name": "a"}},
        "patches": [{"definitions": [{"selector": selector, "jsonPatches": [operation]}]}],
    });
    let class = Class {
        id: Identity::default(),
        spec,
        has_variables: false,
    };
    bootcheck_fuzz::timed(choices, &|_| drop(predict_class_alone(&class)));
});
