//! Rules that random cases reach too seldom to guard.

use stateup::{Abort, Agent, BoxError, Schema, Status, Subtree, Task, TreeBuilder};

#[test]
fn a_condition_that_fell_while_its_child_ran_aborts_when_it_rises_again() {
    let mut schema = Schema::new();
    let alarm = schema.column::<bool>("alarm");
    #[rustfmt::skip]
    let mut tree = TreeBuilder::new().schema(&schema)
        .observing_selector()
            .blackboard_condition_expr("alarm", Abort::LowerPriority)
                .failer().wait(1).named("search")
            .wait(100).named("patrol")
        .end()
        .build();
    let leaves = [true, false, true].map(|ringing| {
        tree[alarm] = ringing;
        tree.tick_by(1.0);
        tree.active_leaves()[0].name().to_string()
    });
    assert_eq!(leaves, ["search", "patrol", "search"]);
}

/// Holds the hands until it is halted, and fails if they are taken.
struct Carry;

impl Task for Carry {
    type State = bool;

    fn start(&self, got_them: &mut bool, agent: &mut Agent<'_>) -> Result<(), BoxError> {
        *got_them = !agent.require::<bool>("hands_full")?;
        agent.set("hands_full", true);
        Ok(())
    }

    fn tick(&self, got_them: &mut bool, _: &mut Agent<'_>) -> Result<Status, BoxError> {
        Ok(if *got_them { Status::Running } else { Status::Failure })
    }

    fn halt(&self, _: &mut bool, agent: &mut Agent<'_>) -> Result<(), BoxError> {
        agent.set("hands_full", false);
        Ok(())
    }
}

#[test]
fn an_exclusive_task_in_a_scope_sees_what_the_halt_before_it_wrote() {
    let mut schema = Schema::new();
    let [fire, _] = ["fire", "hands_full"].map(|name| schema.column::<bool>(name));
    #[rustfmt::skip]
    let mut tree = TreeBuilder::new().schema(&schema)
        .define("douse", TreeBuilder::new().task(Carry).exclusive().named("bucket"))
        .reactive_selector()
            .guard("fire").subtree(Subtree::named("douse").scoped())
            .task(Carry).named("crate")
        .end()
        .build();
    let leaves = [false, true].map(|burning| {
        tree[fire] = burning;
        tree.tick_by(1.0);
        tree.active_leaves()[0].name().to_string()
    });
    assert_eq!(leaves, ["crate", "bucket"]);
}
