//! The servers refuse to start on bad settings, and say which.

use std::process::Command;

#[test]
fn bad_settings_exit_with_2_and_name_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("text"), "not PEM").unwrap();
    for (args, cause) in [
        (
            "serve --listen 127.0.0.1:0 --tls-cert absent --tls-key absent",
            "cannot read absent",
        ),
        (
            "serve --listen 127.0.0.1:0 --tls-cert text --tls-key text",
            "--tls-cert holds no PEM certificate",
        ),
        (
            "serve --listen nowhere --tls-cert text --tls-key text",
            "expected an IP address and a port",
        ),
        (
            "gate --listen 0.0.0.0:0 --state-dir . --ca-out ca.crt",
            "must be a loopback address",
        ),
        (
            "gate --listen 127.0.0.1:0 --state-dir text --ca-out ca.crt",
            "cannot read text/authority.pem",
        ),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bootcheck-webhook"));
        let output = command
            .args(args.split(' '))
            .env_clear()
            .current_dir(folder.path())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && stderr.contains(cause),
            "{args}: {stderr}"
        );
    }
}
