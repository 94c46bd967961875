//! ClassInputs that are small on the wire and huge once read,
//! each with a part of the answer it should get.

use std::io::Write;

use serde_json::{Value, json};

use crate::servers::update_of;
use crate::{Fixture, to_base64};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .expect("gzip")
}

fn nested_here_documents() -> String {
    let inner = "text\n".repeat(150_000);
    format!(
        "#!/bin/sh\n{}",
        (0..20).fold(inner, |body, n| format!(
            "cat <<E{n}_\n$(\n{body})\nE{n}_\n"
        ))
    )
}

/// Payloads within Azure's limit, for a rewrite of a Linux machine's Secret. None may be refused.
pub fn payloads() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let config = |body: String| format!("#cloud-config\n{body}\n").into_bytes();
    let template =
        |body: &str| format!("## template: jinja\n#cloud-config\na: b {body}\n").into_bytes();
    let zeros = gzip(&vec![0; 1 << 20]).repeat(40);
    let aliases: String = (1..60)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1))
        .collect();
    let merges: String = (1..60)
        .map(|n| format!("a{n}: &a{n} {{<<: [*a{0}, *a{0}]}}\n", n - 1))
        .collect();
    let nested_json = format!(
        r#"{{"ignition": {{"version": "3.4.0"}}, "a": {}{}}}"#,
        "[".repeat(25_000),
        "]".repeat(25_000)
    );
    let many_values = gzip(format!(r#"{{"a": [{}0]}}"#, r#"{"":0},"#.repeat(140_000)).as_bytes());
    let nested_ignition = format!(
        r#"{{"ignition": {{"version": "3.4.0", "config": {{"replace": {{"compression": "gzip", "source": "data:;base64,{}"}}}}}}}}"#,
        to_base64(many_values)
    );
    let mime_header = |rest: String| {
        gzip(format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; a={rest}").as_bytes())
    };
    let skipped = "[unverified]";
    let judged = "[changed-after-release]";
    vec![
        (
            "nested YAML",
            config(format!("a: {}{}", "[".repeat(25_000), "]".repeat(25_000))),
            skipped,
        ),
        ("nested JSON", nested_json.into_bytes(), skipped),
        (
            "aliases",
            config(format!("a0: &a0 x\n{aliases}runcmd: *a59")),
            judged,
        ),
        (
            "merges",
            config(format!(
                "a0: &a0 {{path: /a}}\n{merges}write_files: [{}]",
                "*a59, ".repeat(1_900)
            )),
            judged,
        ),
        ("aliases of a long file", aliased_files(), skipped),
        (
            "aliases of a long command",
            config(format!(
                "a: &a {}\nruncmd: [{}]",
                "x ".repeat(15_000),
                "*a,".repeat(10_000)
            )),
            skipped,
        ),
        (
            "nested shell",
            gzip(format!("#!/bin/sh\n{}", "$(case a in a) ".repeat(60_000)).as_bytes()),
            judged,
        ),
        (
            "many commands",
            gzip(format!("#!/bin/sh\n{}", "a;".repeat(500_000)).as_bytes()),
            judged,
        ),
        (
            "nested here-documents",
            gzip(nested_here_documents().as_bytes()),
            judged,
        ),
        ("layers", costliest(0), skipped),
        ("gzip", zeros.clone(), skipped),
        (
            "gzip of many nodes",
            gzip(&config(format!("a: [{}]", "0,".repeat(500_000)))),
            skipped,
        ),
        (
            "gzip in a file",
            config(format!(
                "write_files: [{{path: /a, encoding: gz+b64, content: {}}}]",
                to_base64(&zeros)
            )),
            skipped,
        ),
        ("MIME words", mime_header(" =? ".repeat(260_000)), skipped),
        (
            "MIME parameters",
            mime_header((0..24_000).map(|n| format!(";{n}*=")).collect()),
            skipped,
        ),
        (
            "MIME folding",
            mime_header("\n =? ".repeat(40_000)),
            skipped,
        ),
        ("gzip in Ignition", nested_ignition.into_bytes(), skipped),
        (
            "template loops",
            template(
                "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}",
            ),
            skipped,
        ),
        (
            "template strings",
            template("{{ 'x' * 99999999 }}"),
            skipped,
        ),
        (
            "template doubling",
            template(&format!(
                "{{% set a = 'x' %}}{}{{{{ a }}}}",
                "{% set a = a ~ a %}".repeat(60)
            )),
            skipped,
        ),
        (
            "template comparison",
            template(&format!(
                "{{% set a=[1] %}}{{% set b=[1] %}}{}{{{{ a==b }}}}",
                "{% set a=[a,a] %}{% set b=[b,b] %}".repeat(60)
            )),
            skipped,
        ),
        (
            "template join",
            template("{{ (['x'*99999]*99999)|join }}"),
            skipped,
        ),
        ("template lists", template("{{ [[1]*9999]*9999 }}"), skipped),
        (
            "template sum",
            template(&format!(
                "{{% set a=[1] %}}{}{{{{ a|sum }}}}",
                "{% set a=a+a %}".repeat(60)
            )),
            skipped,
        ),
        (
            "template escapes",
            template(&format!(
                "{{% set a='\"' %}}{}{{{{ a }}}}",
                "{% set a=(a,'\\'')~'' %}".repeat(60)
            )),
            skipped,
        ),
        (
            "template replacements",
            template(&format!(
                "{{{{ 'x'{} }}}}",
                "|replace('', 'xxxxxxxx')".repeat(30)
            )),
            skipped,
        ),
        (
            "template that feeds a loop",
            template(
                "{% set a=[1] %}{% for b in range(99) %}{% set a=a+a %}{{ a==a }}{% endfor %}",
            ),
            judged,
        ),
        (
            "template recursion",
            template("{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}"),
            skipped,
        ),
        (
            "template nesting",
            template(&format!(
                "{{{{ {}1{} }}}}",
                "(".repeat(900),
                ")".repeat(900)
            )),
            skipped,
        ),
        (
            "template chains",
            template(&format!("{{{{ 1{} }}}}", "+1".repeat(9_000))),
            skipped,
        ),
    ]
}

/// ClusterClasses, none of which can be judged in full.
pub fn classes() -> Vec<(&'static str, Value)> {
    let class = |variables: Value, operations: Vec<Value>| {
        let bootstrap = json!({"templateRef": {"kind": "KubeadmConfigTemplate", "name": "a"}});
        let selector = json!({"kind": "KubeadmConfigTemplate", "matchResources": {"machineDeploymentClass": {"names": ["a"]}}});
        json!({"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "a"}, "spec": {
            "workers": {"machineDeployments": [{"class": "a", "bootstrap": bootstrap}]},
            "variables": variables,
            "patches": [{"name": "a", "definitions": [{"selector": selector, "jsonPatches": operations}]}],
        }})
    };
    let add = |index: usize, from: Value| json!({"op": "add", "path": format!("/spec/a{index}"), "valueFrom": from});
    let variable = |schema: Value| json!([{"name": "v", "schema": {"openAPIV3Schema": schema}}]);
    let template = |text: String| class(json!([]), vec![add(0, json!({"template": text}))]);
    // `$s` is as long as a value may be.
    let with_long =
        |rest: &str| template(format!(r#"{{{{$s := "{}"}}}}{rest}"#, "0".repeat(30_000)));
    let nested_defaults = (0..20).fold(
        json!({"default": 1}),
        |inner, _| json!({"default": [{}, {}, {}, {}], "items": {"properties": {"a": inner}}}),
    );
    let endless = "{{range 9999}}{{range 9999}}{{$a := $}}{{$b := $}}{{end}}{{end}}";
    vec![
        (
            "padding",
            template(format!(
                r#"{{{{$s := printf "%0999000d" 1}}}}{{{{list{}}}}}"#,
                " $s".repeat(1_000)
            )),
        ),
        (
            "many verbs",
            template(format!(
                r#"{{{{printf "{}" 1}}}}"#,
                "%0999000[1]d".repeat(2_000)
            )),
        ),
        (
            "many copies",
            with_long(&format!("{{{{eq{}}}}}", " $s".repeat(2_000))),
        ),
        ("many variables", with_long(&"{{$a := $s}}".repeat(500))),
        ("open comments", template("{{/*}}".repeat(4_900))),
        (
            "many pipes",
            template(format!("{{{{not 1{}}}}}", "|or".repeat(21_000)).repeat(4)),
        ),
        ("many actions", template("{{1}}".repeat(4_900))),
        ("split", with_long(r#"{{split "" $s}}"#)),
        ("trimAll", with_long("{{trimAll $s $s}}")),
        (
            "regular expression",
            with_long(r#"{{regexReplaceAll ".*[^0-9]|0" $s ""}}"#),
        ),
        (
            "loops with no call",
            class(
                variable(json!({"default": vec![0; 5_000]})),
                vec![add(0, json!({"template": endless}))],
            ),
        ),
        (
            "many slow templates",
            class(
                variable(json!({"default": vec![0; 5_000]})),
                vec![add(0, json!({"template": endless})); 40],
            ),
        ),
        (
            "nested defaults",
            class(
                variable(nested_defaults),
                vec![add(0, json!({"variable": "v"}))],
            ),
        ),
        (
            "copies of a variable",
            class(
                variable(json!({"default": "x".repeat(400_000)})),
                (0..2_000)
                    .map(|index| add(index, json!({"variable": "v"})))
                    .collect(),
            ),
        ),
    ]
}

/// One gzipped file, decoded again for each alias.
fn aliased_files() -> Vec<u8> {
    let content = to_base64(gzip(&vec![b'a'; 900_000]));
    let file = format!("{{path: /a, encoding: gz+b64, content: {content}}}");
    format!(
        "#cloud-config\na: &a {file}\nwrite_files: [{}]\n",
        "*a,".repeat(15_000)
    )
    .into_bytes()
}

/// The slowest payload known: parts that each take YAML's parser as long as they may.
/// `salt` defeats the cache.
pub fn costliest(salt: usize) -> Vec<u8> {
    let part = format!(
        "--B\nContent-Type: text/cloud-config\n\na: [{}]\n",
        "[],".repeat(20_000)
    );
    gzip(
        format!(
            "Content-Type: multipart/mixed; boundary=B\nMIME-Version: 1.0\n\n{salt}\n{}--B--\n",
            part.repeat(16)
        )
        .as_bytes(),
    )
}

/// The review of an update that gives the fixture's Secret this payload.
pub fn rewrite(fixture: &Fixture, payload: &[u8]) -> Vec<u8> {
    assert!(
        payload.len() <= 65_535,
        "it would be refused for its size alone"
    );
    update_of(&fixture.secret, &fixture.with_payload(payload).secret, true)
        .to_string()
        .into_bytes()
}

/// Whole request bodies.
pub fn bodies() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let with_spec = |spec: String| {
        format!(
            r#"{{"request": {{"uid": "1", "operation": "CREATE", "object": {{"spec": {spec}}}}}}}"#
        )
        .into_bytes()
    };
    vec![
        (
            "oversized body",
            vec![b' '; 20 << 20],
            "413 the request's body is larger than 4 MiB",
        ),
        (
            "not a review",
            b"[]".to_vec(),
            "400 the body is not an AdmissionReview",
        ),
        (
            "nested body",
            with_spec("[".repeat(9_000) + &"]".repeat(9_000)),
            "[not-checked]",
        ),
        (
            "body of many values",
            with_spec(format!("[{}0]", r#"{"":0},"#.repeat(500_000))),
            "[not-checked]",
        ),
    ]
}
