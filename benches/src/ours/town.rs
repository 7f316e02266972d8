//! `town` as a tree.

use stateup::Status::Success;
use stateup::{Action, TreeBuilder};

use super::Leaves;
use super::columns::{Keys, leaf, until};
use crate::peers::{JOBS, STEPS, advance, effort};

pub fn tree(keys: Keys, leaves: Leaves) -> TreeBuilder {
    let next_job = "job = (job + enemy + 1) % 32";
    let next_job = leaf!(Action, leaves, keys, next_job, |enemy; mut job| {
        job = f32::from((job + enemy + 1.0) as u8 % JOBS);
        Success
    });
    let mut tree = TreeBuilder::new().selector();
    for number in 0..JOBS {
        let held = f32::from(number);
        let holds = leaf!(Predicate, leaves, keys, format!("job == {held}"), |job| job == held);
        tree = tree.sequence().condition_expr(holds);
        for step in 0..STEPS {
            let (limit, points) = (effort(number, step), f32::from(step + 1));
            let labour = format!("work = work >= {limit} ? 0 : work + 1; score += {points}");
            let labour = Action::until(&labour, "work == 0");
            tree = tree.action_expr(leaf!(Action, leaves, keys, labour, |; mut work, score| {
                score += points;
                until(advance(&mut work, limit))
            }));
        }
        tree = tree.action_expr(next_job.clone()).end();
    }
    tree.end()
}
