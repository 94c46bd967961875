//! The parts of a MIME message or an archive, weighed together: one may do what another fails to.

use super::node::runs_kubeadm;
use super::reading::Reading;
use crate::finding::{Code, Doubt, Finding, Severity};

#[derive(Default)]
pub struct Parts(Vec<Part>);

#[derive(Default)]
struct Part {
    findings: Vec<Finding>,
    has_content: bool,
    /// The guest does something with it.
    runs: bool,
    has_kubeadm: bool,
    mentions_kubeadm: bool,
    /// It brings more parts, or code that handles them.
    may_do_anything: bool,
}

impl Parts {
    /// Reads one, whose `name` is such as "a part (2)".
    pub fn read(
        &mut self,
        name: &str,
        content_type: &str,
        body: &[u8],
        reading: &mut Reading,
        read: impl FnOnce(&mut Reading),
    ) {
        let (mut has_content, outer) = (false, std::mem::take(&mut reading.is_skipped));
        let findings = reading.findings_of(|reading| has_content = reading.within(name, read));
        let runs = !std::mem::replace(&mut reading.is_skipped, outer) && has_content;
        let text = String::from_utf8_lossy(body);
        let is_opaque = ["include", "handler", "zip", "compress"].iter().any(|word| content_type.contains(word));
        let may_do_anything = is_opaque || text.starts_with("#include") || text.starts_with("#part-handler");
        // It may be a cloud-config that does not load, so its lists are undone as text.
        let has_kubeadm = text.contains("kubeadm")
            && runs_kubeadm(&text.replace("- ", ";").replace(['[', '"'], ";").replace(',', ""));
        self.0.push(Part {
            findings,
            has_content,
            runs,
            has_kubeadm,
            mentions_kubeadm: text.contains("kubeadm"),
            may_do_anything,
        });
    }

    /// When more parts follow than are read.
    pub fn abandon(mut self, reading: &mut Reading) {
        self.0.push(Part { runs: true, may_do_anything: true, ..Part::default() });
        self.finish(reading);
    }

    /// Hands their findings on, and says whether any part held anything.
    pub fn finish(self, reading: &mut Reading) -> bool {
        let count = |is: fn(&Part) -> bool| self.0.iter().filter(|part| is(part)).count();
        let (running, with_content) = (count(|part| part.runs), count(|part| part.has_content));
        let helps = |part: &Part| part.runs && (part.mentions_kubeadm || part.may_do_anything);
        let helping = count(helps);
        for part in self.0 {
            let (is_helped, is_needed) = (helping > usize::from(helps(&part)), running == 0 || part.has_kubeadm);
            let is_reported = part.findings.iter().any(|it| it.code() == Code::HeaderUnrecognized);
            for mut finding in part.findings {
                if finding.code() == Code::PartSkipped && !is_needed && is_reported {
                    continue;
                }
                if finding.is_error() && finding.is_about_guest() {
                    if finding.code() == Code::PartSkipped && !is_needed {
                        finding = finding.with_severity(Severity::Warning);
                    } else if is_helped {
                        finding.doubt = Some(Doubt::AnotherPart);
                    }
                }
                reading.add(finding);
            }
        }
        with_content > 0
    }
}
