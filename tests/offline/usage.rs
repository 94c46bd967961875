//! The command line itself.

use bootcheck_testbed::process::{isolated, program, run, scratch, scratch_file, tool};
use bootcheck_testbed::{Fixture, sha256};
use serde_json::json;

use crate::bootcheck;

#[test]
fn the_json_has_its_published_shape() {
    let output = bootcheck(&["check", "-o", "json", "sound/windows-worker.yaml"], "");
    let stored =
        json!({"bytes": 2736, "sha256": sha256(Fixture::load("sound/windows-worker").payload())});
    assert_eq!(
        output.json(),
        json!({"schemaVersion": 1, "results": [{
            "subject": {"kind": "Machine", "namespace": "default", "name": "windows-worker"},
            "verdict": "pass",
            "hops": {"stored": stored, "admitted": null, "submitted": null, "received": null},
            "completeness": "proved", "findings": [], "notes": [],
        }]})
    );
}

#[test]
fn every_rule_is_explained() {
    let list = bootcheck(&["explain"], "").stdout;
    for rule in bootcheck::rules::all() {
        assert!(list.contains(rule.summary), "{rule:?}");
        assert!(
            bootcheck(&["explain", rule.code], "")
                .succeeded()
                .contains(rule.remedy)
        );
    }
}

#[test]
fn bad_usage_exits_with_2_and_names_the_cause() {
    let kubeconfig = scratch_file("kubeconfig", "users: [{user: {token: s3cr3t}}\n");
    for (args, cause) in [
        (&["explain", "nope"][..], "there is no code `nope`"),
        (&["check", "--os", "plan9"], "invalid value"),
        (&["diagnose"], "name a machine"),
        (&["audit"], "no cluster was found"),
        (&["audit", "--azure"], "--azure-auth"),
        (&["audit", "--stuck-after", "soon"], "such as 90s"),
        (
            &["audit", "--kubeconfig", &kubeconfig],
            "not a valid kubeconfig",
        ),
    ] {
        let output = bootcheck(args, "");
        assert!(
            output.status == 2
                && output.stdout.is_empty()
                && output.stderr.contains(cause)
                && !output.stderr.contains("s3cr3t"),
            "{output:?}"
        );
    }
}

#[test]
fn colour_is_for_terminals_and_follows_no_color() {
    let is_coloured = |variables: &[&str]| {
        let output = run(
            program("bootcheck")
                .arg("check")
                .envs(variables.iter().map(|name| (name, "1"))),
            "",
        );
        output.stdout.contains("\x1b[")
    };
    assert_eq!(
        [
            &[][..],
            &["CLICOLOR_FORCE"],
            &["CLICOLOR_FORCE", "NO_COLOR"]
        ]
        .map(is_coloured),
        [false, true, false]
    );
}

#[test]
fn it_is_a_kubectl_plugin_with_completions() {
    let folder = scratch("");
    for name in ["kubectl-bootcheck", "kubectl_complete-bootcheck"] {
        std::os::unix::fs::symlink(program("bootcheck").get_program(), folder.join(name)).unwrap();
    }
    let kubectl = |args: &[&str]| {
        run(
            isolated(&tool("kubectl")).env("PATH", &folder).args(args),
            "",
        )
        .stdout
    };
    assert!(kubectl(&["bootcheck", "--help"]).contains("Usage: kubectl bootcheck"));
    assert_eq!(
        kubectl(&["__complete", "bootcheck", "dia"]),
        "diagnose\n:4\n"
    );
    assert_eq!(
        kubectl(&["__complete", "bootcheck", "check", "--os", ""]),
        "linux\nwindows\n:4\n"
    );
    assert!(
        bootcheck(&["completion", "bash"], "")
            .succeeded()
            .contains("--stuck-after")
    );
}

#[test]
fn a_kubeconfig_s_secrets_are_never_printed_and_never_cause_a_panic() {
    let server = format!(
        "https://127.0.0.1:{}",
        bootcheck_testbed::process::free_port()
    );
    let through = |proxy: &str| json!({"server": server, "proxy-url": proxy});
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "s3cr3t\na"}});
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/echo", "args": [credential.to_string()]});
    for (cluster, user, cause) in [
        (
            through("socks5://user:s3cr3t@127.0.0.1:1"),
            json!({}),
            "must begin with http://",
        ),
        (
            through("gopher://user:s3cr3t@127.0.0.1:1"),
            json!({}),
            "must begin with http://",
        ),
        (
            through("http://user:s3cr3t@127.0.0.1:1"),
            json!({}),
            "cannot be reached",
        ),
        (
            json!({"server": "127.0.0.1:1"}),
            json!({}),
            "must begin with https://",
        ),
        (
            json!({"server": server}),
            json!({"token": "s3cr3t\n"}),
            "cannot be reached",
        ),
        (
            json!({"server": server}),
            json!({"token": "s3cr3t\na"}),
            "holds a line break",
        ),
        (
            json!({"server": server}),
            json!({"exec": plugin}),
            "holds a line break",
        ),
        (
            json!({"server": server, "certificate-authority-data": "s3cr3t!"}),
            json!({}),
            "authority cannot be read",
        ),
    ] {
        let kubeconfig = json!({
            "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": cluster}], "users": [{"name": "a", "user": user}],
        });
        let output = bootcheck(
            &[
                "audit",
                "--kubeconfig",
                &scratch_file("kubeconfig", kubeconfig.to_string()),
            ],
            "",
        );
        assert!(
            output.status == 2
                && output.stderr.contains(cause)
                && !output.stderr.contains("s3cr3t"),
            "{output:?}"
        );
    }
}

#[test]
fn no_name_becomes_a_command_for_a_ci_runner_or_a_terminal() {
    let folder = bootcheck_testbed::process::scratch("");
    for (file, namespace) in [
        ("::notice title=x::.yaml", " ::notice title=x::"),
        ("a.yaml", "##[error]\u{9b}\u{202e}"),
    ] {
        let metadata = json!({"name": "node", "namespace": namespace});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"value": ""}});
        let text = secret.to_string().replace('\u{9b}', "\\u009b");
        std::fs::write(folder.join(file), text).unwrap();
    }
    let check = |format: &str| {
        let args = [
            "check",
            "--list-files",
            "-o",
            format,
            "::notice title=x::.yaml",
            "a.yaml",
        ];
        run(program("bootcheck").args(args).current_dir(&folder), "")
    };
    for format in ["github", "text", "json", "sarif"] {
        let output = check(format).stdout;
        let commands: Vec<_> = output
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with("::"))
            .collect();
        assert_eq!(
            commands.len(),
            if format == "github" { 2 } else { 0 },
            "{output}"
        );
        assert!(
            commands
                .iter()
                .all(|line| line.starts_with("::error file=")),
            "{output}"
        );
        assert!(
            !["##[", "\u{9b}", "\u{202e}"]
                .iter()
                .any(|it| output.contains(it)),
            "{output}"
        );
    }
    assert!(
        check("json")
            .json()
            .to_string()
            .contains("##[error]\u{9b}\u{202e}")
    );
}
