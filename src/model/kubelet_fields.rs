//! The fields of a KubeletConfiguration, by Kubernetes version.
//! `scripts/refresh-kubelet-fields.py` makes the table from Kubernetes' source.

use std::sync::LazyLock;

use super::releases::Table;
use super::version::KubernetesVersion;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::parse(include_str!("kubelet_fields.txt"), 1));

/// Such as `int` or `text-map`.
/// `None` if this release may lack the field, since the kubelet then skips it.
pub fn type_of(field: &str, version: Option<KubernetesVersion>) -> Option<&'static str> {
    let row = TABLE.row(field)?;
    let has_it = match version {
        Some(version) => TABLE.mark_or_last(row, version) == Some('+'),
        None => !row.marks.contains('.'),
    };
    has_it.then_some(row.kind)
}

/// The field that the author meant, if `name` differs from one only in its letter case.
pub fn meant_by(name: &str) -> Option<&'static str> {
    TABLE
        .names()
        .find(|field| *field != name && field.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_row_has_a_mark_for_each_release() {
        super::TABLE.assert_whole(100);
    }
}
