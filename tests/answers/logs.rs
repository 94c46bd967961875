//! A few lines of a log, with no objects beside them.

use std::path::Path;

use bootcheck_testbed::process::{program, run};

use crate::{NO_CAUSE, assert_snapshot, expected_code};

pub fn check(log: &Path) {
    let mut diagnose = program("bootcheck");
    diagnose.current_dir(log.parent().unwrap());
    diagnose
        .args(["diagnose", "-o", "json", "--evidence"])
        .arg(log.file_name().unwrap());
    let output = run(&mut diagnose, "");

    let answer = output.json();
    let cause = answer["results"][0]["cause"]["code"]
        .as_str()
        .unwrap_or(NO_CAUSE);
    assert_eq!(cause, expected_code(log), "{}", output.stdout);
    assert_snapshot(log, &output);
}
