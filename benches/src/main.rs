//! Prints the benchmark table, and fails if a checksum is wrong.
//!
//! `cargo run --profile bench -p stateup-bench -- [WORKLOAD]... [AGENTS]...`

mod measure;
mod memory;
mod ours;
mod peers;
mod subject;
mod workload;

use std::process::ExitCode;

use workload::{SIZES, Workload};

fn main() -> ExitCode {
    let (workloads, sizes) = match parse_filters(std::env::args().skip(1)) {
        Ok(filters) => filters,
        Err(message) => {
            eprintln!("{message}");
            return ExitCode::from(2);
        }
    };
    println!(
        "{:<8} {:>7}  {:<24} {:>9} {:>9} {:>11}  checksum",
        "workload", "agents", "subject", "median ns", "worst ns", "bytes/agent"
    );
    let mut all_correct = true;
    for &workload in &workloads {
        for &agents in &sizes {
            all_correct &= report(workload, agents);
        }
    }
    if all_correct { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Naming no workload, or no size, selects them all.
fn parse_filters(
    arguments: impl Iterator<Item = String>,
) -> Result<(Vec<Workload>, Vec<usize>), String> {
    let (mut workloads, mut sizes) = (Vec::new(), Vec::new());
    for argument in arguments {
        if let Some(workload) = Workload::ALL.into_iter().find(|w| w.name() == argument) {
            workloads.push(workload);
        } else if let Some(size) = argument.parse().ok().filter(|size| SIZES.contains(size)) {
            sizes.push(size);
        } else {
            let names = Workload::ALL.map(Workload::name);
            return Err(format!(
                "unknown filter `{argument}`: use a workload from {names:?} or a size from {SIZES:?}"
            ));
        }
    }
    if workloads.is_empty() {
        workloads.extend(Workload::ALL);
    }
    if sizes.is_empty() {
        sizes.extend(SIZES);
    }
    Ok((workloads, sizes))
}

/// Prints a row per subject and returns whether all checksums are right.
fn report(workload: Workload, agents: usize) -> bool {
    let rounds = match agents {
        ..=1_000 => 15,
        1_001..=100_000 => {
            if std::env::var("ONLY").is_ok() {
                3
            } else {
                7
            }
        }
        _ => 3,
    };
    let mut lineup = peers::lineup(workload, agents, rounds);
    let known = workload.known_checksum(agents);
    lineup.extend(ours::lineup(workload, agents, rounds).into_iter().map(|it| (it, known)));
    if let Ok(only) = std::env::var("ONLY") {
        lineup.retain(|(it, _)| only.split('|').any(|name| name == it.name));
    }
    let results = measure::compare(lineup.iter().map(|(contender, _)| contender), agents);
    let mut all_correct = true;
    for ((contender, expected), result) in lineup.iter().zip(results) {
        print!(
            "{:<8} {agents:>7}  {:<24} {:>9.2} {:>9.2} {:>11.0}  {}",
            workload.name(),
            contender.name,
            result.median_ns,
            result.worst_ns,
            contender.bytes_per_agent(agents),
            result.checksum,
        );
        if result.checksum != *expected {
            print!(" WRONG, expected {expected}");
            all_correct = false;
        }
        println!();
    }
    all_correct
}
