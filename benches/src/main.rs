//! Prints the benchmark tables. A wrong checksum fails the run; a missed target does not.
//!
//! `make bench ARGS=--help` lists the arguments.

mod arguments;
mod broadcast;
mod measure;
mod memory;
mod ours;
mod peers;
mod run;
mod sections;
mod subject;
mod table;
mod workload;

use std::process::ExitCode;

use arguments::Arguments;
use run::Run;
use sections::SECTIONS;

const BAD_USE: u8 = 2;

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    if words.iter().any(|word| word == "--help") {
        println!("{}", arguments::usage());
        return ExitCode::SUCCESS;
    }
    let arguments = match Arguments::parse(words) {
        Ok(arguments) => arguments,
        Err(message) => {
            eprintln!("{message}\n\n{}", arguments::usage());
            return ExitCode::from(BAD_USE);
        }
    };
    let chosen: Vec<_> = SECTIONS.iter().filter(|(name, _)| arguments.selects(name)).collect();
    let mut run = Run::new(arguments);
    chosen.iter().for_each(|(_, section)| section(&mut run));

    if run.has_wrong_checksum() {
        eprintln!("a checksum is wrong: see the rows marked WRONG");
        ExitCode::FAILURE
    } else if let Some(problem) = run.unmatched_filter() {
        eprintln!("{problem}");
        ExitCode::from(BAD_USE)
    } else {
        ExitCode::SUCCESS
    }
}
