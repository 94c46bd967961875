//! Each format as each guest reads it.

use bootcheck::judge::judge;
use bootcheck::model::Input;
use bootcheck::payload::Guest::{Linux, PowerShell, Windows};
use bootcheck_testbed::{sha256, to_base64};
use serde_json::{Value, json};

use crate::{assert_judged, gzip, judged, utf16};

const CONFIG: &str = "#cloud-config\nruncmd:\n- /opt/join.sh\n";
const TAGGED: &str = "<powershell>\nStart-Service sshd\n</powershell>\n<persist>true</persist>\n";

#[test]
fn cloud_init_s_formats() {
    assert_judged(
        Linux,
        &[
            ("#!/bin/sh\n/opt/join.sh\n", ""),
            ("#!/bin/bash\n# nothing\n", "error empty"),
            ("#!/opt/joiner\n", ""),
            ("\n#!/bin/sh\n/opt/join.sh\n", "warning header-unrecognized"),
            ("#cloud-boothook\n#!/bin/sh\necho early\n", ""),
            ("#cloud-boothook\n", "error empty"),
            ("#include\nhttps://example.com/a\n", ""),
            ("#include-once\n", "error empty"),
            ("#include\nnot a url\n", "warning config-invalid"),
            (
                "#cloud-config-archive\n- type: text/x-shellscript\n  content: \"#!/bin/sh\\necho hi\"\n- 'runcmd: [a]'\n",
                "",
            ),
            (
                "#cloud-config-archive\n- 'runcmd: [{a: b}]'\n",
                "error config-invalid",
            ),
            ("#cloud-config-jsonp\n[{\"op\": \"add\"", "error truncated"),
            ("  #CLOUD-CONFIG\nruncmd: [a]\n", ""),
            ("#cloud-con", "error truncated"),
            ("\0\0\0\0", "error empty"),
            ("\n\0", "error empty"),
            (
                "# made by a tool\n#cloud-config\nruncmd: [a]\n",
                "error header-unrecognized",
            ),
            (
                "##template:jinja\n#cloud-config\nruncmd: [a]\n",
                "error header-unrecognized",
            ),
            (
                "## template: jinja2\n#cloud-config\nruncmd: [a]\n",
                "error header-unrecognized",
            ),
            (
                "## template: jinja\nruncmd: [a]\n",
                "error header-unrecognized",
            ),
            ("#ps1\nStart-Service sshd\n", "error header-unrecognized"),
            ("some agent's own format\n", "warning header-unrecognized"),
            ("#cloud-config\njust words\n", "error config-invalid"),
            ("#cloud-config\nruncmd: echo hi\n", "error config-invalid"),
            (
                "#cloud-config\nbootcmd: ''\nruncmd: [a]\n",
                "warning config-invalid",
            ),
            ("#cloud-config\nruncmd: [true]\n", "error config-invalid"),
            ("#cloud-config\nruncmd: [null, [sleep, 1], y]\n", ""),
            (
                "#cloud-config\nwrite_files: {path: /a, content: b}\n",
                "error config-invalid",
            ),
            ("#cloud-config\n# MIME-Version: 1.0\nruncmd: [a]\n", ""),
            (
                "#cloud-config\n# MIME-Version: 1.0\nruncmd: [caf\u{e9}]\n",
                "error encoding-invalid",
            ),
        ],
    );
}

#[test]
fn cloudbase_init_s_formats() {
    assert_judged(
        Windows,
        &[
            ("#ps1_sysnative\r\nStart-Service sshd\r\n", ""),
            ("#ps1\n", "error empty"),
            ("rem cmd\r\nnet start sshd\r\n", ""),
            (TAGGED, ""),
            ("Start-Service sshd\n", "warning header-unrecognized"),
            ("##template:jinja\n#cloud-config\nruncmd: [a]\n", ""),
            (
                "\n#cloud-config\nruncmd: [a]\n",
                "error header-unrecognized",
            ),
            ("#Cloud-Config\nruncmd: [a]\n", "error header-unrecognized"),
            (
                "#include\nhttps://example.com/a\n",
                "error header-unrecognized",
            ),
            (
                "{\"ignition\": {\"version\": \"3.2.0\"}}",
                "error header-unrecognized",
            ),
            ("#cloud-config\nruncmd: [null]\n", "error config-invalid"),
            ("#cloud-config\nruncmd: [a]\t\n", ""),
            ("#cloud-config\nwrite_files: {path: /a, content: b}\n", ""),
            (
                "#cloud-config\nmounts: [[a, b]]\n",
                "warning config-invalid",
            ),
            (
                "## template: jinja\n#cloud-config\n{% do [].append(1) %}\nruncmd: [a]\n",
                "error template-invalid",
            ),
        ],
    );
}

#[test]
fn openshift_s_windows_machines_run_bare_powershell_in_any_encoding() {
    assert_judged(
        PowerShell,
        &[
            ("Start-Service sshd\n", ""),
            ("\u{FEFF}Start-Service sshd\n", ""),
            ("<powershell>\n</powershell>", "error empty"),
            (
                "{\"ignition\": {\"version\": \"3.2.0\"}}",
                "error header-unrecognized",
            ),
        ],
    );
    assert_eq!(judged(utf16(TAGGED), PowerShell), "");
    let between_tags = TAGGED.find("\n<persist>").unwrap();
    for length in (3..TAGGED.trim_end().len())
        .filter(|length| ![between_tags, between_tags + 1].contains(length))
    {
        assert_eq!(
            judged(&TAGGED[..length], PowerShell),
            "error truncated",
            "{length}"
        );
    }
}

#[test]
fn with_the_guest_unknown_an_error_must_be_one_for_both() {
    assert_judged(
        None,
        &[
            ("#cloud-config\nruncmd: [a]\t\n", "warning syntax-invalid"),
            ("#cloud-config\nruncmd: [null]\n", "warning config-invalid"),
            ("#cloud-config\nruncmd: [{a: b}]\n", "error config-invalid"),
            (TAGGED, ""),
        ],
    );
    assert_eq!(judged(gzip(CONFIG), None), "warning encoding-invalid");
}

#[test]
fn layers_that_the_guest_does_not_undo_are_named() {
    let message = |bytes: &[u8]| judge(Input::new(bytes, Some(Linux))).findings()[0].to_string();
    for (bytes, expected) in [
        (
            to_base64(CONFIG).into_bytes(),
            "[encoding-invalid] The payload is base64-encoded twice",
        ),
        (
            to_base64(gzip(CONFIG)).into_bytes(),
            "[encoding-invalid] The payload is base64-encoded twice",
        ),
        (utf16(CONFIG), "[encoding-invalid] The text is UTF-16"),
        (
            utf16(CONFIG).split_off(2),
            "[encoding-invalid] The text is UTF-16",
        ),
        (
            format!("\u{FEFF}{CONFIG}").into_bytes(),
            "[header-unrecognized] The guest misses the header, because a byte-order",
        ),
        (
            gzip(gzip(CONFIG)),
            "[encoding-invalid] The payload is compressed twice",
        ),
        (
            gzip(ignition("3.2.0", json!({}))),
            "[encoding-invalid] The Ignition config is compressed",
        ),
        (
            [CONFIG.as_bytes(), b"- caf\xE9\n"].concat(),
            "[encoding-invalid] The text is not UTF-8",
        ),
    ] {
        assert!(message(&bytes).starts_with(expected), "{}", message(&bytes));
    }
}

#[test]
fn every_cut_of_gzip_is_found_and_its_content_is_judged() {
    let packed = gzip(CONFIG);
    (2..packed.len()).for_each(|length| {
        assert_eq!(
            judged(&packed[..length], Linux),
            "error truncated",
            "{length}"
        )
    });
    assert_eq!(
        judged(
            [packed.clone(), vec![0; 4], gzip("- more\n")].concat(),
            Linux
        ),
        ""
    );
    assert_eq!(
        judged([packed, b"\n".to_vec()].concat(), Linux),
        "error encoding-invalid"
    );
    assert_eq!(
        judged(gzip("#cloud-config\nruncmd: 'a\n"), Linux),
        "error syntax-invalid"
    );
}

#[test]
fn file_bodies_are_decoded_as_python_does() {
    let file = |encoding: &str, content: &str| {
        format!(
            "#cloud-config\nwrite_files:\n- {{path: /a, encoding: {encoding}, content: {content}}}\n"
        )
    };
    let packed = gzip("text");
    assert_judged(
        Linux,
        &[
            (&file("B64", "'aGVs *bG8='"), ""),
            (&file("b64", "aGVsbG8"), "error file-corrupt"),
            (&file("gz+b64", &to_base64(&packed)), ""),
            (
                &file("gz+b64", &to_base64(&packed[..packed.len() - 3])),
                "error file-corrupt",
            ),
            (
                &file("gzip", &format!("!!binary {}", to_base64(&packed))),
                "",
            ),
            (&file("gzip", "text"), "error file-corrupt"),
            (&file("rot13", "text"), "warning config-invalid"),
        ],
    );
}

fn mime(parts: &[(&str, &str)]) -> String {
    let parts: String = parts
        .iter()
        .map(|(headers, body)| format!("--B\nContent-Type: {headers}\n\n{body}\n"))
        .collect();
    format!("Content-Type: multipart/mixed; boundary=\"B\"\nMIME-Version: 1.0\n\n{parts}--B--\n")
}

#[test]
fn mime_parts_are_judged_by_their_type_or_their_header() {
    let packed = "application/x-gzip\nContent-Transfer-Encoding: base64";
    let go_template = "## template: jinja\n#cloud-config\nruncmd: ['{{.Name}}']";
    assert_judged(
        Linux,
        &[
            (
                &mime(&[
                    ("text/cloud-config", "runcmd: [a]"),
                    ("text/x-shellscript", ""),
                ]),
                "",
            ),
            (
                &mime(&[("text/cloud-config", "runcmd: [a]")]).replace('\n', "\r\n"),
                "",
            ),
            (
                &mime(&[("text/plain", "#ps1\ndir"), ("text/plain", CONFIG)]),
                "warning header-unrecognized",
            ),
            (
                &mime(&[("text/plain", go_template)]),
                "error template-invalid",
            ),
            (
                &mime(&[("text/plain", CONFIG)]).replace("--B--\n", "--B\n"),
                "warning truncated",
            ),
            (
                &mime(&[("text/plain", CONFIG)])
                    .replace("--B--\n", "--B")
                    .replace('\n', "\r\n"),
                "warning truncated",
            ),
            (
                &mime(&[("text/plain", go_template)]).replace("--B--", "--B"),
                "error template-invalid, warning truncated",
            ),
            (
                &mime(&[("text/plain", CONFIG)]).replace("--B--\n", "--B\nContent-Ty"),
                "error truncated",
            ),
            (&mime(&[]).replace("--B--", "--B"), "error truncated"),
            (
                &mime(&[(&format!("text/plain; a={}", "b".repeat(900)), go_template)]),
                "error template-invalid",
            ),
            (
                &mime(&[(
                    &format!("text/plain; a={}", "b\n ".repeat(900)),
                    go_template,
                )]),
                "warning unverified",
            ),
            (&mime(&[(packed, &to_base64(gzip(CONFIG)))]), ""),
            (
                &mime(&[(packed, &to_base64(&gzip(CONFIG)[..21]))]),
                "error truncated",
            ),
            (
                &mime(&[("text/cloud-config", "#cloud-config")]),
                "error empty",
            ),
            (
                &mime(&[("text/cloud-config", CONFIG)]).replace("MIME-Version: 1.0\n", ""),
                "error header-unrecognized",
            ),
        ],
    );
    assert_judged(
        Windows,
        &[(
            &mime(&[("text/cloud-config", go_template)]),
            "warning header-unrecognized",
        )],
    );
}

fn ignition(version: &str, links: Value) -> String {
    json!({"ignition": {"version": version, "config": links}, "passwd": {"users": [{"name": "core"}]}}).to_string()
}

#[test]
fn ignition_configs_are_judged_with_those_nested_in_them() {
    let inline = |bytes: &[u8]| format!("data:;base64,{}", to_base64(bytes));
    let with_files = |version: &str, files: Value| {
        json!({"ignition": {"version": version}, "storage": {"files": files}}).to_string()
    };
    let with_body =
        |contents: Value| with_files("3.4.0", json!([{"path": "/a", "contents": contents}]));
    let inner = ignition("3.3.0", json!({}));
    let compressed =
        |bytes: &[u8]| json!({"replace": {"compression": "gzip", "source": inline(bytes)}});
    assert_judged(
        Linux,
        &[
            (
                &ignition(
                    "2.2.0",
                    json!({"append": [{"source": "https://example.com/worker"}]}),
                ),
                "",
            ),
            (&ignition("3.3.0", compressed(&gzip(&inner))), ""),
            (
                &ignition("3.3.0", compressed(&gzip(&inner)[..30])),
                "error file-corrupt",
            ),
            (
                &ignition("3.0.0", compressed(&gzip(&inner))),
                "error syntax-invalid, warning ignition-invalid",
            ),
            (
                &ignition(
                    "3.4.0",
                    json!({"merge": [{"source": inline(&inner.as_bytes()[..40])}]}),
                ),
                "error truncated",
            ),
            (
                &ignition(
                    "3.4.0",
                    json!({"merge": [{"source": inline(br#"{"ignition": {"version": "3.4.0"}}"#)}]}),
                ),
                "",
            ),
            (&ignition("3.9.0", json!({})), "warning config-invalid"),
            (&ignition("three", json!({})), "error config-invalid"),
            (&ignition("", json!({})), "error config-invalid"),
            (r#"{"ignition": {"version": "3.4.0"}}"#, "error empty"),
            (
                r#"{"ignition": {"version": "3.4.0"},}"#,
                "error syntax-invalid",
            ),
            (
                &with_files("2.3.0", json!([{"path": "/a"}, {"path": "/a"}])),
                "",
            ),
            (
                &with_files("3.0.0", json!([{"path": "/a"}, {"path": "/a"}])),
                "error config-invalid",
            ),
            (
                &with_files("3.0.0", json!([{"path": "a"}])),
                "error config-invalid",
            ),
            (
                &with_body(json!({"source": "data:;base64,aGVsbG8"})),
                "error file-corrupt",
            ),
            (
                &with_body(json!({"source": "data:,a%2"})),
                "error file-corrupt",
            ),
            (
                &with_body(
                    json!({"source": "data:,a", "verification": {"hash": format!("sha256-{}", sha256("a"))}}),
                ),
                "",
            ),
            (
                &with_body(
                    json!({"source": "data:,b", "verification": {"hash": format!("sha256-{}", sha256("a"))}}),
                ),
                "error file-corrupt",
            ),
        ],
    );
}
