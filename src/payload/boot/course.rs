//! One document's course on the guest.

use super::before_kubeadm::BeforeKubeadm;
use super::invocation::Invocation;
use super::kubeadm_config::KubeadmConfig;
use super::reach::{self, Mishap};
use super::settings::Settings;
use super::stoppers::Stoppers;
use crate::payload::setup::Setup;

pub struct Boot<'a> {
    pub setup: &'a Setup,
    pub kubeadm: Option<Invocation<'a>>,
    /// The file that kubeadm is given, if the payload holds it.
    pub config: Option<KubeadmConfig<'a>>,
    pub settings: Settings<'a>,
    pub stoppers: Stoppers,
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
            settings: Settings::of(setup, config.as_ref()),
            stoppers: Stoppers::find(setup, parses.bash.as_ref(), end),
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
