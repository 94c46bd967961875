//! Follows a payload's commands as the guest does, from the first to kubeadm's. Nothing is run.

mod before_kubeadm;
mod invocation;
mod kubeadm_config;
mod programs;
mod reach;

pub use before_kubeadm::BeforeKubeadm;
pub use invocation::{Invocation, runs_kubeadm};
pub use kubeadm_config::{Flag, KubeadmConfig, at, items};
pub use reach::{Mishap, Outcome, Reason};

pub use super::commands::Place;
use super::setup::Setup;

pub struct Boot<'a> {
    pub setup: &'a Setup,
    pub kubeadm: Option<Invocation<'a>>,
    /// The file that kubeadm is given, if the payload holds it.
    pub config: Option<KubeadmConfig<'a>>,
    pub before_kubeadm: BeforeKubeadm<'a>,
    /// What goes wrong in the shell.
    pub mishaps: Vec<Mishap>,
}

impl<'a> Boot<'a> {
    /// The work is taken from `budget`. `None` if there is too little to parse the commands.
    pub fn follow(setup: &'a Setup, budget: &mut usize) -> Option<Self> {
        let boot_parses = setup.boot_commands.parse(budget)?;
        let mut mishaps = Vec::from_iter(reach::lost_step(&setup.boot_commands, &boot_parses));

        let commands = &setup.commands;
        let parses = commands.parse(budget)?;
        let kubeadm = Invocation::find(commands);
        let end = kubeadm
            .as_ref()
            .map_or(commands.text.len(), |kubeadm| kubeadm.offset);
        let mut before_kubeadm = BeforeKubeadm::follow(setup, parses.bash.as_ref(), end, budget);
        mishaps.append(&mut before_kubeadm.mishaps);
        match &kubeadm {
            Some(kubeadm) => {
                let may_run_elsewhere = || before_kubeadm.may_run_kubeadm();
                mishaps.extend(reach::on_way_to(
                    kubeadm,
                    commands,
                    &parses,
                    may_run_elsewhere,
                ));
            }
            None => mishaps.extend(reach::lost_step(commands, &parses)),
        }
        let config = kubeadm
            .as_ref()
            .and_then(|kubeadm| KubeadmConfig::load(setup, kubeadm, budget));
        Some(Self {
            setup,
            kubeadm,
            config,
            before_kubeadm,
            mishaps,
        })
    }

    /// The file without which kubeadm cannot run, unless a command makes it.
    pub fn needed_file(&self) -> Option<&'a str> {
        let path = match &self.kubeadm {
            Some(kubeadm) => kubeadm.config?,
            None => self.before_kubeadm.script_with_kubeadm?,
        };
        (!self.before_kubeadm.makes(path)).then_some(path)
    }
}
