//! Recognises Jinja2's expressions, and works out what is certain about their values.

use std::collections::HashSet;

use super::Stop;
use super::instance::{Datum, Engine};
use super::token::Token::{self, End, Float, Integer, Name, Operator, Text};

const MAX_DEPTH: usize = 40;
pub const MALFORMED: Stop = Stop::Invalid("a tag is not a jinja expression");

/// Operators and filters that give the same result in minijinja, or else fail there.
const ALIKE: [&str; 13] = [
    "+", "~", "==", "!=", "and", "or", "not", "d", "default", "lower", "string", "trim", "upper",
];
const GLOBALS: &str = "cycler dict joiner lipsum namespace range self";
const FILTERS: &str = "abs attr batch capitalize center count d default dictsort e escape filesizeformat \
    first float forceescape format groupby indent int items join last length list lower map max min pprint \
    random reject rejectattr replace reverse round safe select selectattr slice sort string striptags sum \
    title tojson trim truncate unique upper urlencode urlize wordcount wordwrap xmlattr";
const TESTS: &str = "boolean callable defined divisibleby eq equalto escaped even false filter float ge \
    greaterthan gt in integer iterable le lessthan lower lt mapping ne none number odd sameas sequence \
    string test true undefined upper";

/// What is known of a value without the VM's data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known<'a> {
    Literal(&'a str),
    /// A list that is written out and not empty.
    Items,
    Instance(Datum),
    Undefined(&'a str),
    /// Evaluating it raises an error.
    Fails(&'static str),
    Unknown,
}

impl<'a> Known<'a> {
    /// The result of evaluating both and combining them somehow.
    pub fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Fails(reason), _) | (_, Self::Fails(reason)) => Self::Fails(reason),
            _ => Self::Unknown,
        }
    }

    /// An undefined value may be printed or tested, but not used.
    fn used(self) -> Self {
        match self {
            Self::Undefined(_) => Self::Fails("a tag uses a name that the guest does not define"),
            other => other.with(Self::Unknown),
        }
    }

    fn attribute(self, name: &'a str) -> Self {
        match self {
            Self::Instance(datum) => datum
                .attribute(name)
                .map_or(Self::Undefined(name), Self::Instance),
            Self::Undefined(_) if name.starts_with('_') => Self::Unknown,
            other => other.used(),
        }
    }
}

/// What a template has shown so far.
pub struct Scope<'a> {
    pub engine: Engine,
    pub assigned: HashSet<&'a str>,
    /// Whether anything was computed on which minijinja and Jinja2 might disagree.
    pub computes: bool,
    pub reads_instance: bool,
}

pub struct Parser<'a, 't> {
    tokens: &'t [Token<'a>],
    pub scope: &'t mut Scope<'a>,
    depth: usize,
}

pub type Parsed<'a> = Result<Known<'a>, Stop>;

impl<'a, 't> Parser<'a, 't> {
    pub fn new(tokens: &'t [Token<'a>], scope: &'t mut Scope<'a>) -> Self {
        Self {
            tokens,
            scope,
            depth: 0,
        }
    }

    pub fn peek(&self) -> Token<'a> {
        self.tokens.first().copied().unwrap_or(End)
    }

    pub fn advance(&mut self) -> Token<'a> {
        self.tokens.split_off_first().copied().unwrap_or(End)
    }

    pub fn eat(&mut self, token: Token) -> bool {
        self.peek() == token && self.advance() == token
    }

    pub fn expect(&mut self, token: Token) -> Result<(), Stop> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(MALFORMED)
        }
    }

    fn name(&mut self) -> Result<&'a str, Stop> {
        if let Name(name) = self.advance() {
            Ok(name)
        } else {
            Err(MALFORMED)
        }
    }

    /// Eats one of the operators or keywords.
    fn eat_any(&mut self, words: &[&str]) -> bool {
        let (Operator(word) | Name(word)) = self.peek() else {
            return false;
        };
        self.scope.computes |= words.contains(&word) && !ALIKE.contains(&word);
        words.contains(&word) && self.advance() != End
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        if self.depth == MAX_DEPTH {
            return Err(Stop::TooComplex);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// One `item`, or several with commas, of which the last may dangle.
    pub fn tuple(&mut self, item: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        let mut value = item(self)?;
        while self.eat_any(&[","]) {
            value = value.with(Known::Unknown);
            if matches!(self.peek(), End | Operator(")")) {
                break;
            }
            value = value.with(item(self)?);
        }
        Ok(value)
    }

    pub fn expression(&mut self) -> Parsed<'a> {
        self.nested(|parser| {
            let mut value = parser.unconditional()?;
            while parser.eat_any(&["if"]) {
                value = parser.unconditional()?.with(Known::Unknown);
                if parser.eat(Name("else")) {
                    parser.expression()?;
                }
            }
            Ok(value)
        })
    }

    /// An expression without `if`.
    /// Only the first operand of `and` and `or` is sure to be evaluated.
    pub fn unconditional(&mut self) -> Parsed<'a> {
        let mut value = self.negation()?;
        while self.eat_any(&["and", "or"]) {
            self.negation()?;
            value = value.with(Known::Unknown);
        }
        Ok(value)
    }

    fn negation(&mut self) -> Parsed<'a> {
        let mut negated = false;
        while self.eat_any(&["not"]) {
            negated = true;
        }
        let mut value = self.arithmetic()?;
        let mut is_first = true;
        loop {
            if self.tokens.starts_with(&[Name("not"), Name("in")]) {
                self.advance();
            }
            let orders = self.eat_any(&["<", ">", "<=", ">="]);
            if !orders && !self.eat_any(&["==", "!=", "in"]) {
                return Ok(if negated {
                    value.with(Known::Unknown)
                } else {
                    value
                });
            }
            let right = self.arithmetic()?;
            if std::mem::take(&mut is_first) {
                value = if orders {
                    value.used().with(right.used())
                } else {
                    value.with(right)
                };
            }
        }
    }

    /// With several operands, precedence decides which operator meets an undefined one.
    /// We do not model that, so only a lone operand is judged.
    fn arithmetic(&mut self) -> Parsed<'a> {
        let mut value = self.filtered()?;
        let mut operands = 1;
        let mut if_alone = value;
        while let Operator(operator) = self.peek()
            && self.eat_any(&["+", "-", "*", "/", "//", "%", "**", "~"])
        {
            let right = self.filtered()?;
            if_alone = match operator {
                "~" => value.with(right),
                "%" => value.used().with(right),
                _ => value.used().with(right.used()),
            };
            value = value.with(right);
            operands += 1;
        }
        Ok(if operands == 2 { if_alone } else { value })
    }

    fn unary(&mut self) -> Parsed<'a> {
        let mut value = if self.eat_any(&["-", "+"]) {
            match self.nested(|parser| parser.unary())? {
                Known::Literal(_) | Known::Items | Known::Instance(Datum::Word) => {
                    Known::Fails("a tag puts a sign before what is not a number")
                }
                operand => operand.used(),
            }
        } else {
            self.primary()?
        };
        loop {
            value = match self.peek() {
                Operator(".") => self.dotted(value)?,
                Operator("[") => self.subscript(value)?,
                Operator("(") => value.used().with(self.arguments()?).with(self.computed()),
                _ => break,
            };
        }
        Ok(value)
    }

    /// An operand, with the filters and tests after it.
    fn filtered(&mut self) -> Parsed<'a> {
        let mut value = self.unary()?;
        loop {
            value = match self.peek() {
                Operator("|") => self.filter(value)?,
                Name("is") => value.with(self.test()?),
                Operator("(") => value.used().with(self.arguments()?).with(self.computed()),
                _ => return Ok(value),
            };
        }
    }

    fn primary(&mut self) -> Parsed<'a> {
        match self.advance() {
            Name(name) => Ok(self.variable(name)),
            Text(text) if !text.contains('\\') && !matches!(self.peek(), Text(_)) => {
                Ok(Known::Literal(text))
            }
            Text(_) => {
                while let Text(_) = self.peek() {
                    self.advance();
                }
                Ok(self.computed())
            }
            Integer => Ok(Known::Unknown),
            Float => Ok(self.computed()),
            Operator("(") if self.eat(Operator(")")) => Ok(self.computed()),
            Operator("(") => {
                let value = self.tuple(Self::expression)?;
                self.expect(Operator(")")).map(|()| value)
            }
            Operator("[") if self.eat(Operator("]")) => Ok(Known::Unknown),
            Operator("[") => self.separated("]", Self::expression).map(|list| {
                if list == Known::Unknown {
                    Known::Items
                } else {
                    list
                }
            }),
            Operator("{") => self.separated("}", |parser| {
                let key = parser.expression()?.with(parser.computed());
                parser.expect(Operator(":"))?;
                Ok(key.with(parser.expression()?))
            }),
            Operator(".") => Err(Stop::Invalid("a tag starts with a dot, as Go templates do")),
            _ => Err(MALFORMED),
        }
    }

    fn computed(&mut self) -> Known<'a> {
        self.scope.computes = true;
        Known::Unknown
    }

    fn variable(&mut self, name: &'a str) -> Known<'a> {
        if self.scope.assigned.contains(name)
            || ["true", "false", "none", "True", "False", "None"].contains(&name)
        {
            return Known::Unknown;
        }
        // Python normalises other scripts' names, so two spellings may be one variable.
        if GLOBALS.split(' ').any(|global| global == name) || !name.is_ascii() {
            return self.computed();
        }
        let datum = self.scope.engine.lookup(name);
        self.scope.reads_instance |= datum.is_some();
        datum.map_or(Known::Undefined(name), Known::Instance)
    }

    /// Items up to `closer`, with commas between them.
    fn separated(&mut self, closer: &'static str, item: fn(&mut Self) -> Parsed<'a>) -> Parsed<'a> {
        let mut value = Known::Unknown;
        while !self.eat(Operator(closer)) {
            value = value.with(item(self)?);
            if self.peek() != Operator(closer) {
                self.expect(Operator(","))?;
            }
        }
        Ok(value)
    }

    fn dotted(&mut self, value: Known<'a>) -> Parsed<'a> {
        self.advance();
        // Python's strings and lists have attributes that minijinja's lack.
        self.scope.computes |= matches!(
            value,
            Known::Unknown | Known::Items | Known::Literal(_) | Known::Instance(Datum::Word)
        );
        match self.advance() {
            Name(name) => Ok(value.attribute(name)),
            Integer => Ok(value.used().with(self.computed())),
            _ => Err(MALFORMED),
        }
    }

    fn subscript(&mut self, value: Known<'a>) -> Parsed<'a> {
        self.advance();
        if let (Known::Instance(_), [Text(key), Operator("]"), rest @ ..]) = (value, self.tokens)
            && !key.contains('\\')
            && value != Known::Instance(Datum::Word)
        {
            self.tokens = rest;
            return Ok(value.attribute(key));
        }
        let index = self.separated("]", |parser| {
            let mut index = Known::Unknown;
            for bound in 0..3 {
                if !matches!(parser.peek(), Operator(":"))
                    && (bound == 0 || !matches!(parser.peek(), Operator("]" | ",")))
                {
                    index = index.with(parser.expression()?);
                }
                if bound == 2 || !parser.eat(Operator(":")) {
                    break;
                }
            }
            Ok(index)
        })?;
        Ok(value.used().with(index).with(self.computed()))
    }

    fn arguments(&mut self) -> Parsed<'a> {
        self.advance();
        self.separated(")", |parser| {
            if let [Name(_), Operator("="), rest @ ..] | [Operator("*" | "**"), rest @ ..] =
                parser.tokens
            {
                parser.tokens = rest;
            }
            parser.expression()
        })
    }

    /// A filter's or test's name, if it is among `known`.
    fn builtin(&mut self, known: &str) -> Result<Option<&'a str>, Stop> {
        let mut name =
            Some(self.name()?).filter(|name| known.split(' ').any(|known| known == *name));
        while self.eat(Operator(".")) {
            name = self.name().map(|_| None)?;
        }
        Ok(name)
    }

    pub fn filter(&mut self, value: Known<'a>) -> Parsed<'a> {
        self.advance();
        let name = self.builtin(FILTERS)?;
        let arguments = if self.peek() == Operator("(") {
            Some(self.arguments()?)
        } else {
            None
        };
        Ok(match (name, arguments) {
            (None, _) => Known::Fails("a tag uses a filter that jinja does not have"),
            (Some("lower" | "upper" | "trim" | "string"), None)
                if value == Known::Instance(Datum::Word) =>
            {
                value
            }
            (Some(name), _) => {
                self.scope.computes |= !ALIKE.contains(&name);
                value.with(arguments.unwrap_or(Known::Unknown))
            }
        })
    }

    fn test(&mut self) -> Parsed<'a> {
        self.eat_any(&["is"]);
        self.eat(Name("not"));
        let name = self.builtin(TESTS)?;
        let argument = match self.peek() {
            Operator("(") => self.arguments()?,
            Name("else" | "or" | "and") => Known::Unknown,
            Name("is") => return Err(MALFORMED),
            Name(_) | Text(_) | Integer | Float | Operator("[" | "{") => {
                self.nested(|parser| parser.unary())?
            }
            _ => Known::Unknown,
        };
        Ok(name.map_or(
            Known::Fails("a tag uses a test that jinja does not have"),
            |_| argument,
        ))
    }
}
