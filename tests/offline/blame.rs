//! Stories in which the wrong party is easy to blame. Each folder's `expect.json` says why.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use bootcheck_testbed::process::{program, run, scratch};
use bootcheck_testbed::repository;
use jiff::Timestamp;
use regex::bytes::RegexBuilder;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    args: Vec<String>,
    why: String,
    /// When the files were saved.
    mtime: Option<Timestamp>,
    exit: Option<i32>,
    suspects: Option<BTreeSet<String>>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never: Vec<String>,
}

fn copy_files(from: &Path, to: &Path, saved: Option<Timestamp>) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).unwrap();
        } else if entry.file_name() != "expect.json" {
            fs::copy(entry.path(), &target).unwrap();
            File::open(target).unwrap().set_modified(saved.unwrap_or_else(Timestamp::now).into()).unwrap();
        }
    }
}

#[test]
fn each_story_gets_its_answer() {
    let stories: Vec<_> = fs::read_dir(repository("tests/cases/blame")).unwrap().map(|it| it.unwrap().path()).collect();
    assert_eq!(stories.len(), 8);
    for story in stories {
        let expected: Expected = serde_json::from_slice(&fs::read(story.join("expect.json")).unwrap()).unwrap();
        let folder = scratch("story");
        copy_files(&story, &folder, expected.mtime);
        let output = run(program("bootcheck").args(&expected.args).args(["-o", "json"]).current_dir(folder), "");
        let context = format!("{}: {}\n{}", story.display(), expected.why, output.stdout);

        let results = output.json()["results"].take();
        let suspects = results.as_array().unwrap().iter().filter_map(|it| it["diagnosis"]["suspects"].as_array());
        let suspects: BTreeSet<_> = suspects.flatten().map(|stage| stage.as_str().unwrap().to_owned()).collect();
        let says = |text: &String| {
            RegexBuilder::new(text)
                .unicode(false)
                .case_insensitive(true)
                .build()
                .unwrap()
                .is_match(output.stdout.as_bytes())
        };
        assert!(expected.exit.is_none_or(|exit| exit == output.status), "{context}");
        assert!(expected.suspects.is_none_or(|expected| expected == suspects), "{context}");
        assert!(expected.says.iter().all(says) && !expected.never.iter().any(says), "{context}");
    }
}
