//! Whether a machine's node proves that a payload works,
//! and the digests by which that payload is known again.

use jiff::SignedDuration;

use super::{Facts, Instance, Joined, Machine};
use crate::payload::Payload;
use crate::payload::kubeadm::with_same_join_token;
use crate::text::sha256_hex;

const LONGEST_MOVE: SignedDuration = SignedDuration::from_mins(10);

/// `None` unless a node has joined with the stored payload,
/// on the version and the image that it has now.
pub fn joined(facts: &Facts) -> Option<Joined> {
    let machine = facts.machine.filter(|_| facts.has_node())?;
    let has_joined = if facts.is_pool() {
        pool_has_joined(facts)
    } else {
        single_has_joined(facts)
    };
    if !has_joined {
        return None;
    }
    Some(Joined::new(machine, digests_of(facts, facts.payload()?)?))
}

/// Digests of the payload without its token, with the machine's namespace, version and image.
///
/// One keeps the machine's name and one leaves it out,
/// since a short name such as `worker` may be in it by chance.
/// `None` if the version or the image is not known.
pub fn digests_of(facts: &Facts, payload: &Payload) -> Option<Vec<String>> {
    let machine = facts.machine?;
    if facts.input(payload).version != machine.version() {
        return None;
    }
    let image = facts.infra.map(|infra| infra.image).or(machine.image())?;
    let release = machine.release().unwrap_or_default();
    let setting = format!(
        "{}\n{release}\n{image}\n{}\n",
        machine.id.namespace,
        facts.guest().map_or(9, |it| it as u8)
    );
    let digest = |bytes: &[u8]| sha256_hex([setting.as_bytes(), bytes].concat());

    let with_name = with_same_join_token(payload.expose());
    let own_names = [
        Some(&machine.id.name),
        machine.infra().map(|it| &it.name),
        machine.config().map(|it| &it.name),
    ];
    let without_name = own_names
        .into_iter()
        .flatten()
        .fold(with_name.to_vec(), |text, name| without(&text, name));
    let mut digests = vec![digest(&with_name), digest(&without_name)];
    digests.dedup();
    Some(digests)
}

/// Marks each place where `name` stands as a whole word.
fn without(text: &[u8], name: &str) -> Vec<u8> {
    let is_in_word = |index: Option<usize>| {
        index
            .and_then(|it| text.get(it))
            .is_some_and(u8::is_ascii_alphanumeric)
    };
    let mut result = Vec::new();
    let mut copied = 0;
    for start in memchr::memmem::find_iter(text, name).filter(|_| !name.is_empty()) {
        let end = start + name.len();
        // Ignition writes a space as `%20`.
        let follows_escape = start
            .checked_sub(3)
            .is_some_and(|index| text[index] == b'%');
        if (follows_escape || !is_in_word(start.checked_sub(1))) && !is_in_word(Some(end)) {
            result.extend_from_slice(&text[copied..start]);
            result.extend_from_slice(b"\0name");
            copied = end;
        }
    }
    result.extend_from_slice(&text[copied..]);
    result
}

/// Whether the stored bytes are those that its VM was given.
fn single_has_joined(facts: &Facts) -> bool {
    let (Some(payload), Some(secret)) = (facts.payload(), facts.secret()) else {
        return false;
    };
    if let Some(status) = facts.status() {
        if let Some(submitted) = status
            .submitted
            .as_ref()
            .filter(|submitted| submitted.forwarded)
        {
            return submitted.seen.fingerprint == *payload.fingerprint();
        }
        if let Some(given) = status.replaced().find(|replaced| replaced.vm_existed) {
            return given.seen.fingerprint == *payload.fingerprint();
        }
        if status
            .admitted
            .as_ref()
            .is_some_and(|admitted| admitted.seen.fingerprint != *payload.fingerprint())
        {
            return false;
        }
    }
    // A single machine's Secret is rendered once.
    // One that is made by hand is often shared, and rewritten.
    let vm_since = facts
        .progress()
        .filter_map(|progress| progress.vm_since)
        .max();
    let latest_write = vm_since.or(secret
        .created
        .max(facts.machine.and_then(|machine| machine.created)));
    secret.rendered_by.is_some() || secret.data_written.or(secret.created) <= latest_write
}

/// A pool keeps its nodes when its version, its image or its payload changes.
fn pool_has_joined(facts: &Facts) -> bool {
    let version = facts.machine.and_then(Machine::version);
    // A move or a restore makes the config and the instances anew, in any order.
    let configured = facts.config.and_then(|config| {
        let edited = config
            .written
            .filter(|written| Some(*written) > config.created);
        edited.or(config.created?.checked_sub(LONGEST_MOVE).ok())
    });
    let is_current = |instance: &Instance| {
        instance.progress.nodes > 0
            && instance.created >= configured
            && instance.has_pool_s_image
            && instance.version.is_none_or(|it| Some(it) == version)
    };
    let has_new_fault = facts.status().is_some_and(|status| {
        let fault = status
            .admitted
            .as_ref()
            .and_then(|admitted| admitted.seen.fault.as_ref());
        fault.is_some()
            && status
                .replaced()
                .any(|replaced| replaced.seen.fault.as_ref() != fault)
    });
    !has_new_fault
        && (facts.instances.is_empty()
            || facts
                .instances
                .iter()
                .any(|(_, instance)| is_current(instance)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_is_left_out() {
        assert_eq!(
            without(b"md: md-0 cmd %20md mdx", "md"),
            b"\0name: \0name-0 cmd %20\0name mdx"
        );
    }
}
