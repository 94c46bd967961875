use super::Stage::{Delivery as InDelivery, Guest, Secret, Submission as InSubmission};
use super::*;
use crate::diagnose::chain::{Observation, Receipt, Replaced, Version};
use crate::finding::Rule;
use crate::rules::payload::{template_invalid, truncated};

fn sound() -> Version {
    Version {
        seen: Observation::of_length(100),
        state: State::Sound,
        time: None,
    }
}

fn broken(rule: &'static Rule) -> Version {
    Version {
        seen: Observation::of_length(50),
        state: State::Broken(rule),
        time: None,
    }
}

fn submit(chain: &mut Chain, version: Version, forwarded: bool, comparison: Comparison) {
    chain.submitted = Some(Box::new(Submission {
        version,
        forwarded,
        comparison: Some(comparison),
    }));
}

fn forward_whole(chain: &mut Chain) {
    submit(chain, sound(), true, Comparison::Same);
}

fn receive(chain: &mut Chain, delivery: Delivery, version: Option<Version>) {
    chain.received = Some(Box::new(Receipt {
        seen: Observation::default(),
        delivery,
        version,
    }));
}

fn empty_secret(chain: &mut Chain) {
    chain.stored = Stored::Present(broken(empty::RULE));
}

fn no_vm(chain: &mut Chain, answer: Option<&str>) {
    chain.vm = Vm::Absent {
        answer: answer.map(str::to_owned),
    };
}

type Step = fn(&mut Chain);

/// Each row begins with a sound Secret, and a VM that never joined.
#[track_caller]
fn assert_rows(rows: &[(&str, &[Step], &[Stage])]) {
    for (story, steps, expected) in rows {
        let mut chain = Chain {
            stored: Stored::Present(sound()),
            vm: Vm::Present,
            outcome: Outcome::Failed,
            ..Chain::default()
        };
        steps.iter().for_each(|step| step(&mut chain));
        assert_eq!(of(&chain), *expected, "{story}");
    }
}

#[test]
fn each_hop_that_is_seen_clears_its_stage() {
    let (damaged, whole): (Step, Step) = (
        |it| receive(it, Delivery::Damaged, None),
        |it| receive(it, Delivery::Whole, Some(sound())),
    );
    let unread: Step = |it| it.stored = Stored::NotObserved;
    assert_rows(&[
        (
            "nothing seen",
            &[unread],
            &[Secret, InSubmission, InDelivery, Guest],
        ),
        ("only the Secret", &[], &[InSubmission, InDelivery, Guest]),
        ("the gate too", &[forward_whole], &[InDelivery, Guest]),
        (
            "the gate and no Secret",
            &[unread, forward_whole],
            &[InDelivery, Guest],
        ),
        (
            "something arrived",
            &[|it| receive(it, Delivery::Arrived, None)],
            &[InSubmission, InDelivery, Guest],
        ),
        ("all arrived", &[whole], &[Guest]),
        (
            "kubeadm spoke",
            &[unread, |it| it.proof_of_delivery = Some("kubeadm ran.")],
            &[Guest],
        ),
        ("damaged", &[damaged], &[InSubmission, InDelivery]),
        (
            "damaged after the gate",
            &[forward_whole, damaged],
            &[InDelivery],
        ),
        (
            "damaged, with no Secret to compare",
            &[unread, damaged],
            &[Secret, InSubmission, InDelivery],
        ),
        (
            "lost and let through",
            &[|it| submit(it, broken(empty::RULE), true, Comparison::Empty)],
            &[InSubmission],
        ),
        ("still booting", &[|it| it.outcome = Outcome::Pending], &[]),
    ]);
}

#[test]
fn only_the_bytes_that_the_vm_was_given_count() {
    let (replaced_after, replaced_before): (Step, Step) = (
        |it| {
            it.admitted.replaced.push(Replaced {
                version: sound(),
                vm_existed: true,
            })
        },
        |it| {
            it.admitted.replaced.push(Replaced {
                version: sound(),
                vm_existed: false,
            })
        },
    );
    let all = &[Secret, InSubmission, InDelivery, Guest];
    assert_rows(&[
        ("always empty", &[empty_secret], &[Secret]),
        (
            "emptied after the gate saw it",
            &[forward_whole, empty_secret],
            &[InDelivery, Guest],
        ),
        (
            "emptied after the VM existed",
            &[replaced_after, empty_secret],
            &[InSubmission, InDelivery, Guest],
        ),
        (
            "emptied at some time",
            &[|it| it.admitted.last = Some(sound()), empty_secret],
            all,
        ),
        (
            "emptied during creation",
            &[replaced_before, empty_secret],
            all,
        ),
        (
            "emptied during creation, and the guest has the first bytes",
            &[replaced_before, empty_secret, |it| {
                receive(it, Delivery::Whole, Some(sound()))
            }],
            &[Guest],
        ),
        (
            "fixed too late",
            &[|it| {
                it.admitted.replaced.push(Replaced {
                    version: broken(truncated::RULE),
                    vm_existed: true,
                })
            }],
            &[Secret],
        ),
        (
            "fixed after the gate saw it",
            &[|it| submit(it, broken(truncated::RULE), true, Comparison::Same)],
            &[Secret],
        ),
        (
            "compared too late",
            &[|it| submit(it, broken(empty::RULE), true, Comparison::Unknown)],
            &[Secret, InSubmission],
        ),
        (
            "deleted later",
            &[forward_whole, |it| it.stored = Stored::Missing],
            &[InDelivery, Guest],
        ),
        (
            "emptied after it joined",
            &[empty_secret, |it| it.outcome = Outcome::Joined],
            &[],
        ),
        (
            "a pool's next instance",
            &[forward_whole, empty_secret, |it| it.is_pool = true],
            &[Secret],
        ),
    ]);
}

#[test]
fn a_vm_that_was_never_created_has_no_guest() {
    let (silent, no_size): (Step, Step) = (
        |it| no_vm(it, None),
        |it| no_vm(it, Some("SkuNotAvailable")),
    );
    let (unread, invalid): (Step, Step) = (
        |it| it.stored = Stored::NotObserved,
        |it| no_vm(it, Some("InvalidParameter")),
    );
    assert_rows(&[
        ("a silent controller", &[silent], &[InSubmission]),
        (
            "a silent controller, and no Secret saved",
            &[silent, unread],
            &[Secret, InSubmission],
        ),
        (
            "no Secret",
            &[silent, |it| it.stored = Stored::Missing],
            &[Secret],
        ),
        (
            "a refused Secret",
            &[silent, unread, |it| it.admitted.is_refused = true],
            &[Secret],
        ),
        (
            "refused by the gate",
            &[silent, |it| {
                submit(it, broken(empty::RULE), false, Comparison::Empty)
            }],
            &[InSubmission],
        ),
        ("Azure lacks the size", &[no_size, unread], &[InSubmission]),
        (
            "the same, with a bad template",
            &[no_size, |it| {
                it.stored = Stored::Present(broken(template_invalid::RULE))
            }],
            &[InSubmission],
        ),
        (
            "too large for Azure",
            &[invalid, |it| {
                it.stored = Stored::Present(broken(too_large::RULE))
            }],
            &[Secret],
        ),
        (
            "perhaps too large",
            &[invalid, unread],
            &[Secret, InSubmission],
        ),
        (
            "emptied after Azure refused it",
            &[silent, forward_whole, empty_secret],
            &[Secret],
        ),
    ]);
}
