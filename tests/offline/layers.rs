//! Each layer uses only those before it, and the pure ones do no I/O.

use bootcheck_testbed::repository;
use regex::Regex;

const PURE: [&str; 8] = ["text", "lenient", "finding", "judge", "model", "topology", "signatures", "analysis"];
const WITH_IO: [&str; 5] = ["outbound", "azure", "cluster", "files", "cli"];

#[test]
fn no_layer_uses_a_later_one_and_the_pure_ones_do_no_io() {
    let layers = [&PURE[..], &WITH_IO].concat();
    let rank = |name: &str| layers.iter().position(|layer| *layer == name);
    let uses = Regex::new(r"\bcrate::(\{|\w+)").unwrap();
    let io =
        Regex::new(r"\b(kube|k8s_openapi|tokio|hyper|azure_core|std::(fs|net|env|process)|Timestamp::now)\b(::|\()")
            .unwrap();
    let mut files = 0;
    for entry in walkdir::WalkDir::new(repository("src")).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(repository("src")).unwrap();
        let layer = path.iter().next().unwrap_or_default().to_str().unwrap().trim_end_matches(".rs");
        if entry.file_type().is_dir() || ["lib", "main"].contains(&layer) {
            continue;
        }
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let own = rank(layer).unwrap_or_else(|| panic!("give {layer} its place among the layers"));
        for used in uses.captures_iter(&text).map(|found| found[1].to_owned()) {
            assert!(rank(&used).is_some_and(|used| used <= own), "{} uses crate::{used}", path.display());
        }
        assert!(!PURE.contains(&layer) || !io.is_match(&text), "{} uses {:?}", path.display(), io.find(&text));
        files += 1;
    }
    assert!(files > layers.len());
}
