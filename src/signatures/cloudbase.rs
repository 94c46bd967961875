//! cloudbase-init's log. A return code of 0 is no success: it is that of the last command.

use super::{Findings, Log, Signature};
use crate::finding::Cause::*;

const START: &str = "Executing plugin 'UserDataPlugin'";
const SIGNATURES: &[Signature] = &[
    (&["is not recognized as", "kubeadm\\'"], KubeadmMissing),
    (&["'kubeadm' is not recognized as"], KubeadmMissing),
    (&["Unsupported user_data format"], DataNotUnderstood),
    (&["Could not process part type"], DataNotUnderstood),
    (&["plugin 'UserDataPlugin' failed"], DataNotUnderstood),
    (&["Processing plugin", "write_files"], FilesNotWritten),
    (&["Processing plugin"], CommandsFailed),
    (&["An error occurred during"], CommandsFailed),
];
const RETURN_CODE: &str = "ended with return code: ";
/// The others ask for a reboot.
const GOOD_CODES: [&str; 4] = ["0", "1001", "1002", "1003"];

pub fn read(log: Log) -> Option<Findings> {
    log.last(&["cloudbaseinit."])?;
    // The plugin runs once for each instance. An earlier run is from the building of the image.
    let start = log.last(&[START]);
    if let Some(line) = log.after(start).last(&["No metadata service found"]) {
        return Some(Findings::of_node([log.sign((NoDataSource, line))]));
    }
    let mut run = log.from(start);
    if let Some(next) = run.after(start).lines_with(&["Executing plugin '"]).last() {
        run = run.before(next);
    }
    // Data that is not there is a matter of its delivery.
    if start.is_none() || run.has_any(&["file is not present"]) {
        return Some(Findings::of_node([]));
    }
    let code = |text: &'_ str| text.split(RETURN_CODE).nth(1)?.split_whitespace().next().map(str::to_owned);
    let failed =
        run.lines_with(&[RETURN_CODE]).find(|line| code(line.text).is_some_and(|it| !GOOD_CODES.contains(&&*it)));
    let found = run.first_match(SIGNATURES).or(failed.map(|line| (CommandsFailed, line)));
    Some(Findings::of_node(found.map(|found| log.sign(found))))
}
