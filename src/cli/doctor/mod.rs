//! `bootcheck doctor`: checks an installation from outside. It only reads, and asks for dry runs.

mod check;
mod gates;
mod installation;
mod next_pod;
mod parts;
mod run;

pub use run::{DoctorArgs, run};
