//! Each remedy that gives literal text is applied to a payload that draws it, and must fix it.

use bootcheck_testbed::{Fixture, to_base64};
use serde_json::{Value, json};

use crate::{check, summary};

/// The texts between backticks in the first finding's remedy.
#[track_caller]
fn advised(input: &str, findings: &str) -> Vec<String> {
    let result = check(input);
    assert_eq!(summary(&result), findings, "{input}");
    let remedy = result["findings"][0]["remedy"].as_str().unwrap();
    remedy
        .split('`')
        .skip(1)
        .step_by(2)
        .map(str::to_owned)
        .collect()
}

/// `input` with each "write `new` for `old`" of its remedy carried out.
#[track_caller]
fn rewritten(input: &str, findings: &str) -> String {
    let texts = advised(input, findings);
    assert!(!texts.is_empty());
    texts.chunks(2).fold(input.to_owned(), |text, pair| {
        text.replace(&pair[1], &pair[0])
    })
}

fn config(spec: Value) -> String {
    json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfig", "metadata": {"name": "a"}, "spec": spec}).to_string()
}

#[test]
fn a_jinja_string_keeps_the_text_and_the_line_break_after_it() {
    // Joined with the next line, either would break the YAML or take the next file into this one.
    for text in ["ctr images ls --format {{.Name}}", "echo ${#list[@]}"] {
        let raw = format!("## template: jinja\n#cloud-config\nhostname: {text}\nruncmd: [a]\n");
        let declared = config(
            json!({"files": [{"path": "/a", "content": text}], "preKubeadmCommands": [text]}),
        );
        assert_eq!(
            summary(&check(rewritten(&raw, "error template-invalid"))),
            ""
        );
        assert_eq!(
            summary(&check(rewritten(
                &declared,
                "error template-invalid, error template-invalid"
            ))),
            ""
        );
    }
    let swallowed = config(json!({"files": [{"path": "/a", "content": "echo ${#a} ${b#} end"}]}));
    assert_eq!(
        summary(&check(rewritten(
            &swallowed,
            "warning template-alters-text"
        ))),
        ""
    );
    let with_raw = "## template: jinja\n#cloud-config\nhostname: a {% raw %}{{.Name}}{% endraw %}\nruncmd: [a]\n";
    assert_eq!(
        summary(&check(with_raw)),
        "error syntax-invalid",
        "endraw no longer removes the line break"
    );
}

#[test]
fn single_quotes_work_inside_a_command_s_tag() {
    let command = |quote: char| {
        config(json!({"preKubeadmCommands": [format!("echo {{{{ v1[{quote}region{quote}] }}}}")]}))
    };
    assert!(
        check(command('"'))["findings"][0]["remedy"]
            .as_str()
            .unwrap()
            .contains("single quotes")
    );
    assert_eq!(summary(&check(command('\''))), "");
}

#[test]
fn an_encoded_file_may_hold_what_a_plain_one_may_not() {
    for content in ["  indented\nnot indented", "\x1b[0m"] {
        let setting = advised(
            &config(json!({"files": [{"path": "/a", "content": content}]})),
            "error syntax-invalid",
        );
        let (key, value) = setting[0].split_once(": ").unwrap();
        let fixed =
            config(json!({"files": [{"path": "/a", key: value, "content": to_base64(content)}]}));
        assert_eq!(summary(&check(fixed)), "");
    }
    let file = |setting: &str, content: &str| {
        format!("#cloud-config\nwrite_files:\n- path: /a\n  {setting}\n  content: '{content}'\n")
    };
    let mail = "MIME-Version: 1.0 caf\u{e9}";
    let setting = advised(&file("owner: root", mail), "warning encoding-invalid");
    assert_eq!(summary(&check(file(&setting[0], &to_base64(mail)))), "");
}

#[test]
fn the_advised_key_header_and_boundary_are_read() {
    let mut fixture = Fixture::load("broken/wrong-key");
    let key = advised(&fixture.manifest(), "error key-missing").remove(0);
    fixture.secret["data"] = json!({key: fixture.secret["data"]["userData"]});
    assert_eq!(summary(&check(fixture.manifest())), "");

    let headers = advised("hostname: a\n", "warning header-unrecognized");
    assert_eq!(
        headers
            .iter()
            .map(|header| summary(&check(format!("{header}\nhostname: a\n"))))
            .collect::<Vec<_>>(),
        ["", ""]
    );

    let open = "Content-Type: multipart/mixed; boundary=B\nMIME-Version: 1.0\n\n--B\nContent-Type: text/cloud-config\n\na: b\n--B";
    assert_eq!(
        summary(&check(format!(
            "{open}{}",
            advised(open, "warning truncated")[0]
        ))),
        ""
    );
}
