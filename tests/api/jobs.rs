//! Jobs, and the threaded parallel that does their work at once.

use std::time::Duration;

use stateup::{ErrorKind, InstanceOptions, Options, Schema, Tree, TreeBuilder, World};

use crate::support::*;

fn on_threads(tree: TreeBuilder, threads: usize) -> Tree {
    let options = InstanceOptions { threads, ..Default::default() };
    tree.compile().unwrap().instance_with(options).unwrap()
}

/// A job that appends its name and the length of `log` that it read.
fn logging(tree: TreeBuilder, name: &'static str, millis: u64) -> TreeBuilder {
    tree.job(
        |agent| agent.get::<String>("log").unwrap_or_default().len(),
        move |length| {
            std::thread::sleep(Duration::from_millis(millis));
            format!("{name}{length}")
        },
        |agent, entry| agent.set("log", agent.get::<String>("log").unwrap_or_default() + &entry),
    )
}

#[test]
fn the_work_of_threaded_jobs_overlaps() {
    let meet = meeting(3);
    let add = |tree: TreeBuilder, _| {
        let meet = meet.clone();
        tree.job(|_| (), move |()| meet(), |_, met| assert!(met))
    };
    assert_eq!(on_threads((0..3).fold(tree().parallel().threaded(), add).end(), 3).tick(), S);
}

#[test]
fn threaded_jobs_all_read_first_and_then_write_in_the_order_of_the_children() {
    let children = |parallel| {
        let first = logging(parallel, "a", 20).action_expr("log += '-'");
        logging(first, "b", 0).end()
    };
    for (parallel, threads, expected) in [
        (tree().parallel().threaded(), 1, "a0-b0"),
        (tree().parallel().threaded(), 4, "a0-b0"),
        (tree().parallel(), 4, "a0-b3"),
    ] {
        let mut agent = on_threads(children(parallel), threads);
        assert_eq!(agent.tick(), S);
        assert_eq!(agent.get::<String>("log").unwrap(), expected);
    }
}

#[test]
fn a_finished_job_is_not_repeated_while_its_siblings_run() {
    let mut agent = on_threads(logging(tree().parallel().threaded(), "a", 0).wait(1).end(), 2);
    assert_eq!([0.0, 0.5, 0.5].map(|dt| agent.tick_by(dt)), [R, R, S]);
    assert_eq!(agent.get::<String>("log").unwrap(), "a0");
}

#[test]
fn a_panic_in_the_work_is_a_fault_of_that_job_and_later_results_are_dropped() {
    let first = logging(tree().parallel().threaded(), "a", 0);
    let second = first.job(|it| it.has("safe"), |safe| assert!(safe, "unsafe"), |_, ()| ());
    let mut agent = on_threads(logging(second, "c", 0).end(), 2);
    let message = ["agent 0v1, node parallel/job#2: a callback panicked: unsafe"];
    assert_refused(agent.try_tick(0.0), ErrorKind::Fault, &message);
    agent.set("safe", true);
    assert_eq!(agent.tick(), S);
    assert_eq!(agent.get::<String>("log").unwrap(), "a0a2c2");
}

#[test]
fn threaded_jobs_work_in_a_crowd_that_is_itself_on_threads() {
    let mut schema = Schema::new();
    let log = schema.column::<String>("log");
    let logic = logging(logging(tree().parallel().threaded(), "a", 0), "b", 0).end();
    let world = World::new(Options { threads: 3, block_size: 64, ..Options::default() });
    let mut scene = Scene::in_world(world, &schema, logic, 300);
    assert_eq!(scene.tick(0.0), [S; 300]);
    assert_eq!(scene.world.column(scene.population, log).unwrap(), ["a0b0"; 300]);
}
