//! `bootcheck doctor`: checks an installation from outside. It only reads, and asks for dry runs.

mod check;
mod fix;
mod gates;
mod installation;
mod next_pod;
mod parts;
mod print;
mod protection;
mod run;
mod settings;

pub use run::{DoctorArgs, run};
