//! Headers, gzip, MIME, Ignition, PowerShell, join tokens, and the comparison with a config.
#![no_main]

use std::sync::LazyLock;

use bootcheck::payload::{Declared, Expectation, Guest, PROVIDERS, judge, kubeadm};

static DECLARED: LazyLock<Option<Declared>> = LazyLock::new(|| {
    let spec = serde_json::json!({"format": "ignition", "files": [{"path": "/a", "content": "b"}], "postKubeadmCommands": ["c"]});
    Declared::of(&PROVIDERS[0], &spec)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for guest in [Guest::Linux, Guest::Windows, Guest::PowerShell] {
        judge(bytes, Some(guest), Expectation::default());
    }
    judge(bytes, None, Expectation { provider: Some(&PROVIDERS[0]), declared: DECLARED.as_ref() });
    kubeadm::join_token_id(bytes);
});
