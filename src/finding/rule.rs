//! All that is said of a rule, apart from its findings.

use std::fmt;
use std::hash::{Hash, Hasher};

/// `bootcheck explain` and `docs/rules.md` are made from these fields.
pub struct Rule {
    /// Users rely on it, so it never changes.
    pub code: &'static str,
    pub topic: Topic,
    /// One line, with no full stop.
    pub summary: &'static str,
    /// What it finds, why that matters, and when it is only a warning.
    pub detail: &'static str,
    /// The real program that showed it to be right.
    /// A rule about the payload or the guest needs one to refuse.
    pub confirmed_by: Option<&'static str>,
    /// For a finding that knows no better one.
    pub remedy: &'static str,
}

/// What a rule is about. Its file is in the folder of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The bytes themselves.
    Payload,
    /// What the guest does with bytes that are whole.
    /// A node that has joined with them disproves such a rule.
    Guest,
    /// A difference between two hops.
    Path,
    Machine,
    /// The objects, the workload cluster and the part of Azure around a rollout.
    /// Such a rule never refuses a write.
    Rollout,
    /// What bootcheck could not do.
    Limits,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code
    }
}

impl Eq for Rule {}

impl Hash for Rule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.code.hash(state);
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code)
    }
}

/// Some rules, such as those that an annotation names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RuleSet(Box<[&'static Rule]>);

impl RuleSet {
    pub fn contains(&self, rule: &Rule) -> bool {
        self.0.contains(&rule)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).copied().collect()
    }
}

impl FromIterator<&'static Rule> for RuleSet {
    fn from_iter<I: IntoIterator<Item = &'static Rule>>(rules: I) -> Self {
        let mut distinct = Vec::new();
        for rule in rules {
            if !distinct.contains(&rule) {
                distinct.push(rule);
            }
        }
        Self(distinct.into())
    }
}
