//! Headers, gzip, MIME, Ignition, PowerShell, join tokens, and the comparison with a config.
#![no_main]

use std::sync::LazyLock;

use bootcheck::judge::judge;
use bootcheck::model::Input;
use bootcheck::payload::kubeadm;
use bootcheck::payload::{Declared, Guest, PROVIDERS};
use bootcheck::predict::declared_by;

static DECLARED: LazyLock<Option<Declared>> = LazyLock::new(|| {
    let spec = serde_json::json!({"format": "ignition", "files": [{"path": "/a", "content": "b"}], "postKubeadmCommands": ["c"]});
    declared_by(&PROVIDERS[0], &serde_json::from_value(spec).ok()?)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| bootcheck_fuzz::run(input, read));

fn read(bytes: &[u8]) {
    for guest in [Guest::Linux, Guest::Windows, Guest::PowerShell] {
        judge(Input::new(bytes, Some(guest)));
    }
    judge(Input {
        bytes,
        guest: None,
        provider: Some(&PROVIDERS[0]),
        declared: DECLARED.as_ref(),
        version: "1.34".parse().ok(),
    });
    kubeadm::join_token_id(bytes);
}
