//! Where the crates underneath differ from PyYAML and Jinja2. Each verdict here is theirs.

use bootcheck::payload::Guest::{Linux, Windows};

use crate::judged;

fn yaml(body: &str) -> String {
    format!("#cloud-config\n{body}\n")
}

fn jinja(text: &str) -> String {
    format!("## template: jinja\n#cloud-config\nfinal_message: |\n  a {text}\n")
}

#[test]
fn yaml_that_pyyaml_loads_is_no_error() {
    let bodies = [
        "a: \"b\"#c",
        "a: [b,#c\n d]",
        "a: {b:[c]}",
        "a: [-]",
        "a: [b, -, c]",
        "a:\n|\n  text",
        "a:\n>-",
        "a: \"b\nc\"",
        "a: [b,\nc]",
        "a: b\u{2028}c: d",
        "a: b\u{85}c: d",
        "a: 'b\tc' # d\te",
        "a: |\n  b\n  \tc",
        "a: &x {b: c}\nd: {<<: *x}",
        "a: &x [*x]",
        "=: a",
        "a: 2027-01-31",
        "a: 2027-13-1",
        "? a\n: b",
        "?\n: b",
        "a: !!binary aGk=",
        "a: !!set {b}",
    ];
    for body in bodies {
        assert_eq!(judged(yaml(body), Linux), "", "{body:?}");
    }
    for body in ["a: b\n&c:\n  - d", "a: \"\\ud800\""] {
        assert!(!judged(yaml(body), Linux).contains("error"), "{body:?}");
    }
    for body in ["a: b\n\u{FEFF}", "a: [b,\n\tc]"] {
        assert!(!judged(yaml(body), Windows).contains("error"), "{body:?}");
    }
    assert_eq!(judged(yaml("a:\n\t- b"), Windows), "error syntax-invalid");
}

#[test]
fn yaml_that_pyyaml_refuses_is_an_error() {
    let bodies = [
        "a: b\t",
        "a:\tb",
        "a: b\tc",
        "a:\n\t- b",
        "a: b\n---\nc: d",
        "a: !x b",
        "a: &x b\nc: &x d",
        "a: *x",
        "a: =",
        "a: <<",
        "a: 2027-02-30",
        "a: {{ b }}",
        "a: b\n: c",
        "a: \0",
        "a: \x1b",
        "a: \"\\q\"",
        "a: b: c",
        "a: !!binary aGk",
        "a: &| b",
        "a: b\n%c",
        "a: {<<: b}",
        "a: @b",
        "a: !!int b",
    ];
    for body in bodies {
        assert_eq!(
            judged(yaml(body), Linux),
            "error syntax-invalid",
            "{body:?}"
        );
    }
}

#[test]
fn templates_that_jinja2_renders_are_no_error() {
    let texts = [
        "{{ ds.meta_data['local_hostname'] }}",
        "{{ v1.region | upper }}",
        "{{ ds.meta_data.imds.compute.location }}",
        "{{ +1 }}",
        "{{ '\\d' }}",
        "{{ 1 if nope }}",
        "{{ nope | default('b') }}",
        "{{ nope.b if nope else 'c' }}",
        "{{ nope and nope.b }}",
        "{{ 10 is divisibleby 5 }}",
        "{{ {'b': {'c': 1}}['b'] }}",
        "{{ 1_0 }}{{ 0x1F }}{{ 1e3 }}",
        "{{ () }}",
        "{{ 'abc'[::2] }}",
        "{% raw %}{{.Name}} ${#b[@]}{% endraw %}",
        "{% if true: %}b{% endif %}",
        "{% if nope %}{{ nope.b }}{% endif %}",
        "{% for b in [] %}{{ nope.c }}{% endfor %}",
        "{% set b = {'c': 1} %}{{ b.c }}",
        "{% do [1].append(2) %}",
        "{% print 1 %}",
        "{% macro m(b) %}{{ b }}{% endmacro %}{{ m(1) }}",
        "{% set n = namespace(b=1) %}{% set n.b = 2 %}",
        "{#",
        "}} %} #}",
    ];
    for text in texts {
        assert!(!judged(jinja(text), Linux).contains("error"), "{text:?}");
    }
}

#[test]
fn templates_that_jinja2_drops_are_an_error() {
    let texts = [
        "{{.Name}}",
        "${#b[@]}",
        "{{ $labels.instance }}",
        "{{ json .Config }}",
        "${{ secrets.TOKEN }}",
        "{{ }}",
        "{{ b c }}",
        "{{ ds.meta_data[\\\"local_hostname\\\"] }}",
        "{{ ds.metadata.local_hostname }}",
        "{{ ds.meta_data.local-hostname }}",
        "{{ 'b' | nope }}",
        "{{ 1 is nope }}",
        "{{ nope() }}",
        "{{ -'b' }}",
        "{{ '\\x1' }}",
        "{{ (1] }}",
        "{{ 1",
        "{% raw %} b",
        "{% if true %}",
        "{% endif %}",
        "{% nope %}",
        "{% for b in [1] %}{% endif %}",
        "{% set b{{ c }} = 1 %}",
        "printf '{%s}'",
        "{% for b in [1] %}{{ nope.c }}{% endfor %}",
        "{% if true %}{{ nope.b }}{% endif %}",
    ];
    for text in texts {
        assert_eq!(
            judged(jinja(text), Linux),
            "error template-invalid",
            "{text:?}"
        );
    }
}

#[test]
fn a_fault_after_rendering_is_an_error_only_if_the_vm_s_data_cannot_mend_it() {
    let templated = |body: &str| judged(format!("## template: jinja\n{}", yaml(body)), Linux);
    assert_eq!(
        templated("runcmd: {{ ds.meta_data.imds.compute.tagsList }}"),
        "warning config-invalid"
    );
    assert_eq!(
        templated("runcmd: {{ v1.local_hostname }}"),
        "error config-invalid"
    );
    assert_eq!(
        templated("a: {{ v1.region }}\nb: 'c"),
        "error syntax-invalid"
    );
    assert_eq!(
        templated("{% for b in ['c'] %}\na: {{ b }}: d\n{% endfor %}"),
        "error syntax-invalid"
    );
    assert_eq!(
        templated("a: b\n{% if v1.distro != 'ubuntu' %}\nc: 'd\n{% endif %}"),
        "warning syntax-invalid"
    );
    assert_eq!(
        templated("a: \x1b\n{% if v1.distro == 'ubuntu' %}\nc: d\n{% endif %}"),
        "error syntax-invalid"
    );
    assert_eq!(templated("a: {{ nope }}"), "warning template-alters-text");
}

#[test]
fn everyday_templates_are_run_and_those_of_unknown_cost_are_not() {
    let templated = |body: &str| {
        judged(
            format!("## template: jinja\n#cloud-config\n{body}\n"),
            Linux,
        )
    };
    for text in [
        "{{ 1024 * 4 }} {{ 7 % 2 }}",
        "{{ v1.local_hostname | replace('-', v1.instance_id) | upper }}",
        "{% for k, v in {'a': 'b'} | items %}{{ k }}{{ v }}{% endfor %}",
        "{% for b in [{'c': 1}, {'c': 2}, {'c': 3}, {'c': 4}, {'c': 5}, {'c': 6}, {'c': 7}] %}{{ b.c }}{% endfor %}",
        "{{ ['b', 'c', 'd', 'e', 'f', 'g'] | join(' && systemctl restart ') }}",
        "{% for b in range(3) %}{{ loop.index }}{% endfor %}",
    ] {
        assert_eq!(templated(&format!("a: x{text}")), "", "{text}");
    }
    for text in [
        "{{ 'x' * 9 }}",
        "{{ 9 * 9 | string }}",
        "{% set b = ['x'] %}{{ b.0 * 9 }}",
        "{{ range(101) }}",
    ] {
        assert_eq!(
            templated(&format!("a: x{text}")),
            "warning unverified",
            "{text}"
        );
    }
}
