//! One agent with heavy leaves: a threaded parallel does the work of its jobs at once.

use std::time::Instant;

use stateup::TreeBuilder;

/// Stands for path finding, or any other work that needs no agent.
fn count_primes(below: u32) -> usize {
    (2..below).filter(|&n| (2..=n.isqrt()).all(|divisor| n % divisor != 0)).count()
}

fn main() {
    for threaded in [false, true] {
        let mut builder = TreeBuilder::new().parallel();
        if threaded {
            builder = builder.threaded();
        }
        for (share, key) in (1..).zip(["north", "east", "south", "west"]) {
            builder = builder.job(
                move |agent| agent.get::<u32>("effort").unwrap_or_default() + share * 1000,
                count_primes,
                // Writes happen on the ticking thread, in the order of the children.
                move |agent, primes| agent.set(key, primes as i64),
            );
        }
        let mut scout = builder.end().build();
        scout.set("effort", 200_000_u32);

        let started = Instant::now();
        let status = scout.tick();
        println!("threaded: {threaded}, {status} in {:.1?}", started.elapsed());
        println!("  {:?}", scout.blackboard());
    }
}
