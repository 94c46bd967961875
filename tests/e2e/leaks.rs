//! No text of a payload or a log reaches any output, log, metric, event, record or report.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::consoles::{Consoles, SIGNATURE};
use bootcheck_testbed::process::{program, run, scratch_file};
use bootcheck_testbed::servers::{Gate, Server, review_of};
use bootcheck_testbed::{Account, Namespace, eventually, repository, to_base64};
use serde_json::json;

use crate::{hand_made, worker};

const MARKER: &str = "hunter2MARKER";

fn payloads() -> Vec<String> {
    let broken = [
        "runcmd: [@]",
        "runcmd: [{@: @}]",
        "@: a\n@: b",
        "@",
        "a: \"@\\q\"",
        "a: !@ b",
        "a: *@",
        "a: '@",
        "a: @\x1b",
        "write_files: [{path: /a, encoding: @, content: @}]",
        "write_files: [{path: /a, encoding: b64, content: @}]",
        "write_files: [{path: '@', content: ''}]",
        "write_files:\n- path: /a\n    export A=@\n  content: ''",
    ];
    let templated = [
        "{{ @ }}",
        "{{ @.a }}",
        "{{ a | @ }}",
        "{% @ %}",
        "{{ '@' + 1 }}",
        "{# @",
        "${#@} #}",
    ];
    let whole = [
        "@",
        "#!/bin/sh\necho @\n",
        "<powershell>@",
        "#include\n@\n",
        "## template: @\n",
        r#"{"ignition": {"version": "@"}}"#,
        r#"{"ignition": @}"#,
        r#"{"ignition": {"version": "3.0.0"}, "passwd": {"users": [{"name": "@"}, {"name": "@"}]}}"#,
        "Content-Type: multipart/mixed; boundary=@\nMIME-Version: 1.0\n\n--@\nContent-Type: text/@\n\n@",
    ];
    let cloud_configs = broken
        .map(|body| format!("#cloud-config\n{body}\n"))
        .into_iter();
    let templates =
        templated.map(|body| format!("## template: jinja\n#cloud-config\na: b {body}\n"));
    let large = format!("#cloud-config\n@: {}\n", "@".repeat(6_000));
    cloud_configs
        .chain(templates)
        .chain(whole.map(str::to_owned))
        .chain([large])
        .map(|text| text.replace('@', MARKER))
        .collect()
}

#[test]
fn a_marker_in_sound_and_broken_payloads_shows_nowhere() {
    let namespace = Namespace::new("leaks");
    let azure = Azure::accepting();
    let plane = namespace.plane;
    let mut fixtures: Vec<_> = payloads()
        .iter()
        .enumerate()
        .map(|(index, text)| hand_made(&format!("node-{index}")).with_payload(text))
        .collect();
    let mut declared = worker("declared");
    declared = declared.with_payload(declared.text().replace("restart kubelet", MARKER));
    declared.config["spec"]["postKubeadmCommands"][0] = json!(format!("systemctl {MARKER}"));
    fixtures.extend([declared.cut_before("MARKER").named("cut"), declared.clone()]);
    // Stored before the webhook, for the gate and the audit; and prepared for it to refuse.
    let stored: Vec<_> = fixtures
        .iter()
        .map(|fixture| namespace.install(fixture.clone()))
        .collect();
    let webhook = Server::webhook(&namespace, &["--log-level=debug"]);
    let gate = Gate::start_with(
        &plane.kubeconfig(Account::Gate),
        &azure,
        &["--log-level=debug"],
        |command| _ = command.env("RUST_LOG", "trace"),
    );

    let mut said = Vec::new();
    for fixture in &stored {
        let late = namespace.prepare(fixture.clone().named(&format!("{}-late", fixture.name())));
        let reply = plane.try_create(&late.secret, "");
        said.push(if reply.status < 300 {
            format!("{:?}", reply.headers)
        } else {
            reply.body
        });
        said.push(
            gate.put(&put_for(
                &namespace,
                fixture,
                fixture.name(),
                fixture.payload(),
            ))
            .body,
        );
        said.push(
            gate.put(&put_for(&namespace, fixture, "declared", fixture.payload()))
                .body,
        );
        let copy = scratch_file("user-data.txt", fixture.payload());
        for args in [
            &["check", &copy][..],
            &["check", "-o", "sarif", "-"],
            &["diagnose", "-f", "-", "-e", &copy],
            &["diagnose", "-e", &copy],
        ] {
            said.push(format!(
                "{:?}",
                run(program("bootcheck").args(args), fixture.manifest())
            ));
        }
    }
    let mut config = namespace.adopt(declared.named("applied").config);
    config["spec"]["preKubeadmCommands"] = json!([format!("{{{{.{MARKER}}}}}")]);
    said.push(format!("{:?}", namespace.write("create", &config)));
    let mut mistyped = stored[0].secret.clone();
    mistyped["metadata"]["ownerReferences"] = json!(MARKER);
    said.push(webhook.review(&review_of(&mistyped, true)).to_string());
    said.push(
        webhook
            .post(format!("{{\"request\": \"{MARKER}\"}}").as_bytes())
            .body,
    );
    for broken in [
        mistyped.to_string(),
        format!("apiVersion: v1\nkind: Secret\nstringData: \"{MARKER}\\q\""),
    ] {
        said.push(format!(
            "{:?}",
            run(program("bootcheck").arg("check"), broken)
        ));
    }
    said.push(format!(
        "{:?}",
        namespace.bootcheck(&[
            "audit",
            "--tokens",
            "--publish",
            "--kubeconfig",
            &plane.admin_kubeconfig
        ])
    ));
    for server in [&webhook, &gate.server] {
        server.wait_for_writes();
        assert!(
            server
                .process
                .log()
                .lines()
                .all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()),
            "a log line is not JSON"
        );
        said.extend([server.process.log(), server.metrics()]);
    }
    said.push(
        namespace
            .kubectl(
                &["get", "events,bootstraprecords,reports", "-o", "json"],
                "",
            )
            .succeeded()
            .to_owned(),
    );

    let said = said.concat();
    for code in [
        "truncated",
        "syntax-invalid",
        "template-invalid",
        "config-invalid",
        "file-corrupt",
        "too-large",
        "submitted-differs",
    ] {
        assert!(
            said.contains(&format!("[{code}]")),
            "nothing drew {code}, so its message went unchecked"
        );
    }
    assert_no_marker(&said);
}

#[test]
fn a_marker_on_every_line_of_a_log_shows_nowhere() {
    let namespace = Namespace::new("log-leaks");
    let consoles = Consoles::start();
    let files = walkdir::WalkDir::new(repository("tests/cases/causes"))
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let logs = files.filter(|file| file.path().extension().is_some_and(|it| it == "log"));
    let logs: Vec<_> = logs
        .map(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned())
        .collect();
    let mut said = Vec::new();
    for (index, log) in logs.iter().enumerate() {
        let marked = log
            .replace("--", &format!("--{MARKER} --"))
            .replace("[ERROR ", &format!("[ERROR {MARKER}] [ERROR "));
        let marked: String = marked
            .lines()
            .map(|line| format!("{line} {MARKER}\n"))
            .collect();
        let name = format!("node-{index}");
        namespace.fail_vm(&namespace.install(worker(&name)));
        consoles.write(&name, &marked);
        let file = scratch_file("evidence", &marked);
        for format in ["text", "json", "sarif"] {
            said.push(format!(
                "{:?}",
                run(
                    program("bootcheck").args(["diagnose", "-o", format, "-e", &file]),
                    ""
                )
            ));
        }
    }
    let monitor = Server::monitor(&namespace, Some(&consoles.azure), &["--log-level=debug"]);
    let with_evidence = || {
        namespace
            .records()
            .iter()
            .filter(|it| it["status"]["diagnosis"]["evidence"].is_string())
            .count()
    };
    eventually("the consoles", || {
        (monitor.metric("azure_reads_total", "ok") >= logs.len() as f64 && with_evidence() >= 12)
            .then_some(())
    });
    said.extend([monitor.process.log(), monitor.metrics()]);
    said.push(
        namespace
            .kubectl(&["get", "events,bootstraprecords", "-o", "json"], "")
            .succeeded()
            .to_owned(),
    );
    let said = said.concat();
    assert!(
        said.contains("[kubelet-flag]")
            && said.contains("[preflight-failed]")
            && !said.contains(SIGNATURE)
    );
    assert_no_marker(&said);
}

fn assert_no_marker(said: &str) {
    // In base64 the marker takes one of three forms, by its offset.
    let encoded = [0, 1, 2].map(|skip| to_base64(&MARKER[skip..skip + 9]));
    for form in encoded.iter().map(String::as_str).chain([
        MARKER,
        &MARKER.to_lowercase(),
        "qfhzamm6qsxqtvnk",
        "not-a-real-secret",
    ]) {
        assert_eq!(said.lines().find(|line| line.contains(form)), None);
    }
}
