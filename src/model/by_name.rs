//! Objects by name, where several files may each have their own of one name.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

/// Stop looking once this many are equally near. The name is ambiguous by then.
const MAX_RIVALS: usize = 64;

/// Where an object was read. Objects from an API server all have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub file: usize,
    pub line: usize,
}

/// Where a reference is made.
#[derive(Clone, Copy, Default)]
pub struct Near<'a> {
    pub origin: Origin,
    /// Each file's folder.
    /// If this is empty, the files are taken for copies from different times,
    /// and the last one wins.
    pub folders: &'a [PathBuf],
}

/// Objects by kind, namespace and name. Files may each hold their own object of one name.
pub struct ByName<T> {
    objects: HashMap<String, Vec<(Origin, T)>>,
    last_file: Option<usize>,
}

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self {
            objects: HashMap::new(),
            last_file: None,
        }
    }
}

impl<T> ByName<T> {
    /// Objects must come in the order of their files.
    pub fn insert(&mut self, kind: &str, namespace: &str, name: &str, origin: Origin, item: T) {
        let key = format!("{kind}/{namespace}/{name}");
        self.objects
            .entry(key)
            .or_insert_with(|| Vec::with_capacity(1))
            .push((origin, item));
        self.last_file = Some(origin.file);
    }

    /// For the last file, when it turns out to be broken.
    pub fn forget_file(&mut self, file: usize) {
        if self.last_file == Some(file) {
            self.objects
                .values_mut()
                .for_each(|same_name| same_name.retain(|(origin, _)| origin.file != file));
        }
    }

    pub fn remove(
        &mut self,
        kind: &str,
        namespace: &str,
        name: &str,
        is_removed: impl Fn(&T) -> bool,
    ) {
        if let Entry::Occupied(mut entry) = self.objects.entry(format!("{kind}/{namespace}/{name}"))
        {
            entry.get_mut().retain(|(_, item)| !is_removed(item));
            if entry.get().is_empty() {
                entry.remove();
            }
        }
    }

    pub fn remove_kind(&mut self, kind: &str) {
        self.objects
            .retain(|key, _| key.split('/').next() != Some(kind));
    }

    pub fn all(&self, kind: &str, namespace: &str, name: &str) -> &[(Origin, T)] {
        self.objects
            .get(&format!("{kind}/{namespace}/{name}"))
            .map_or(&[], Vec::as_slice)
    }

    /// The last one in the same file, as `kubectl apply` would leave it,
    /// or else that of each nearest file.
    pub fn nearest(
        &self,
        kind: &str,
        namespace: &str,
        name: &str,
        near: Near,
    ) -> Vec<&(Origin, T)> {
        let all = self.all(kind, namespace, name);
        let (before, after) =
            all.split_at(all.partition_point(|(origin, _)| origin.file <= near.origin.file));
        let in_same_file = before
            .last()
            .filter(|(origin, _)| origin.file == near.origin.file);
        let (Some(here), None) = (near.folders.get(near.origin.file), in_same_file) else {
            return Vec::from_iter(in_same_file.or(all.last()));
        };
        // Files come folder by folder, so the nearest are among the neighbours.
        let neighbours = before[before.len().saturating_sub(MAX_RIVALS)..]
            .iter()
            .chain(after.iter().take(MAX_RIVALS));
        let distance = |(origin, _): &&(Origin, T)| {
            near.folders
                .get(origin.file)
                .map(|there| distance(here, there))
        };
        let least = neighbours.clone().map(|it| distance(&it)).min();
        let mut nearest: Vec<_> = neighbours
            .filter(|it| Some(distance(it)) == least)
            .rev()
            .collect();
        nearest.dedup_by_key(|(origin, _)| origin.file);
        nearest
    }

    /// `None` also when several are equally near.
    pub fn find(
        &self,
        kind: &str,
        namespace: &str,
        name: &str,
        near: Near,
    ) -> Option<&(Origin, T)> {
        if let [only] = self.nearest(kind, namespace, name, near)[..] {
            Some(only)
        } else {
            None
        }
    }

    pub fn get(&self, kind: &str, namespace: &str, name: &str, near: Near) -> Option<&T> {
        self.find(kind, namespace, name, near).map(|(_, item)| item)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Origin, T)> {
        self.objects.values().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut (Origin, T)> {
        self.objects.values_mut().flatten()
    }
}

/// The steps up from one folder, and then down to the other.
fn distance(from: &Path, to: &Path) -> (usize, usize) {
    let shared = from
        .iter()
        .zip(to)
        .take_while(|(ours, theirs)| ours == theirs)
        .count();
    (from.iter().count() - shared, to.iter().count() - shared)
}
