//! The namespaces that a program keeps to.

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Scope {
    /// Keep to these namespaces, so that roles in them are enough [default: all]
    #[arg(long, value_name = "NS,…", value_delimiter = ',')]
    pub namespaces: Vec<String>,
    /// Leave these namespaces out
    #[arg(long, value_name = "NS,…", value_delimiter = ',')]
    exclude_namespaces: Vec<String>,
}

impl Scope {
    pub fn is_everything(&self) -> bool {
        self.namespaces.is_empty() && self.exclude_namespaces.is_empty()
    }

    pub fn without_unless_named(mut self, namespace: &str) -> Self {
        if self.namespaces.is_empty() {
            self.exclude_namespaces.push(namespace.to_owned());
        }
        self
    }

    pub fn has(&self, namespace: &str) -> bool {
        let is_among = |names: &[String]| names.iter().any(|name| name == namespace);
        (self.namespaces.is_empty() || is_among(&self.namespaces))
            && !is_among(&self.exclude_namespaces)
    }

    /// What to list or watch, where `None` is the whole cluster.
    pub fn parts(&self) -> Vec<Option<&str>> {
        let named = self
            .namespaces
            .iter()
            .filter(|name| self.has(name))
            .map(|name| Some(name.as_str()));
        if self.namespaces.is_empty() {
            vec![None]
        } else {
            named.collect()
        }
    }
}
