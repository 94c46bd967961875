//! Turns a fuzzer's bytes into templates that parse, so that its time goes into running them.

/// In a rule, `S` stands for a statement, `E` for an expression and `V` for a variable.
pub struct Grammar {
    pub statements: &'static [&'static str],
    pub expressions: &'static [&'static str],
    pub atoms: &'static [&'static str],
    pub variables: &'static [&'static str],
}

pub const JINJA: Grammar = Grammar {
    statements: &[
        "{% set V=E %}",
        "{% set V=E %}",
        "{{ E }}",
        "{% for V in E %}S{% endfor %}",
        "{% if E %}S{% endif %}",
        "SS",
        "{% set V %}S{% endset %}",
        "{% macro m(V) %}S{% endmacro %}",
        "{% with V=E %}S{% endwith %}",
    ],
    expressions: &[
        "[E,E]",
        "(E,E)",
        "{'k':E}",
        "E+E",
        "E~E",
        "E*E",
        "9*9",
        "E|tojson",
        "E**E",
        "E%E",
        "E==E",
        "(E<E)",
        "(E in E)",
        "E[E]",
        "E[E:]",
        "E|join",
        "E|join('xxxxxxxx')",
        "E|join(E)",
        "E|replace('','xxxx')",
        "E|replace(E,E)",
        "E|upper",
        "E|string",
        "E|default(E)",
        "E|trim(E)",
        "E|sum",
        "E|sort",
        "E|list",
        "E|indent(E)",
        "E|batch(E,E)",
        "E|format(E)",
        "(E if E else E)",
        "range(E)",
        "m(E)",
        "(E is eq(E))",
        "loop.cycle(E,E)",
        "(E)",
    ],
    atoms: &[
        "V",
        "V",
        "V",
        "1",
        "99",
        "99999",
        "'x'",
        "'\"\\'\u{390}'",
        "[1]",
        "[]",
        "loop",
        "loop.previtem",
        "range(99)",
        "v1",
    ],
    variables: &["a", "b", "c"],
};

pub const GO: Grammar = Grammar {
    statements: &[
        "{{V = E}}",
        "{{V = E}}",
        "{{V := E}}",
        "{{E|or|not|print}}",
        "{{1}}",
        "{{E}}",
        "{{range E}}S{{end}}",
        "{{with E}}S{{end}}",
        "SS",
    ],
    expressions: &[
        "(list E E E)",
        "(dict E E)",
        "(cat E E)",
        "(print E E)",
        "(printf E E E)",
        "(split E E)",
        "(splitList E E)",
        "(trimAll E E)",
        "(replace E E E)",
        "(join E E)",
        "(regexReplaceAll E E E)",
        "(regexMatch E E)",
        "(toJson E)",
        "(quote E)",
        "(js E)",
        "(b64enc E)",
        "(nindent E E)",
        "(append E E)",
        "(concat E E)",
        "(has E E)",
        "(eq E E E)",
        "(index E E)",
        "(semverCompare E E)",
    ],
    atoms: &[
        "V",
        "V",
        "V",
        ".",
        "1",
        "255",
        "9999",
        r#""""#,
        r#""0""#,
        r#""\n""#,
        r#""%0999000d""#,
        r#""%[1]v%[1]v%[1]q""#,
        r#"".*[^0-9]|0""#,
        r#""(a?){99}$0""#,
        r#"(printf "%099d" 1)"#,
    ],
    variables: &["$a", "$b", "$c"],
};

const MAX_DEPTH: usize = 5;
const MAX_LENGTH: usize = 60_000;

impl Grammar {
    /// Some statements are repeated, since that is how a value doubles.
    pub fn template(&self, bytes: &[u8]) -> String {
        let mut choices = bytes.iter().map(|byte| usize::from(*byte));
        let mut text = String::new();
        while let Some(choice) = choices.next() {
            let statement = self
                .expand("S", 0, &mut choices)
                .repeat([1, 1, 1, 2, 4, 8, 12, 16, 60, 5_000][choice % 10]);
            if text.len() + statement.len() > MAX_LENGTH {
                break;
            }
            text += &statement;
        }
        text
    }

    fn expand(
        &self,
        rule: &str,
        depth: usize,
        choices: &mut impl Iterator<Item = usize>,
    ) -> String {
        let mut text = String::new();
        for symbol in rule.chars() {
            let mut choose =
                |rules: &[&'static str]| rules[choices.next().unwrap_or_default() % rules.len()];
            let inner = match symbol {
                'V' => choose(self.variables),
                'S' if depth < MAX_DEPTH => choose(self.statements),
                'S' => "",
                'E' if depth < MAX_DEPTH && choose(&["E", ""]) == "E" => choose(self.expressions),
                'E' => choose(self.atoms),
                _ => {
                    text.push(symbol);
                    continue;
                }
            };
            text += &self.expand(inner, depth + 1, choices);
        }
        text
    }
}
