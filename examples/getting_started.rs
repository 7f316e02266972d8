//! One agent, one tree and its blackboard: a robot that cleans rooms and recharges when it must.

use stateup::{Status, TreeBuilder};

fn main() {
    #[rustfmt::skip]
    let mut robot = TreeBuilder::new()
        .reactive_selector()
            .guard("battery < 20").sequence()
                .wait(1.0).named("dock")
                .action_expr("battery = 100").named("charge")
            .end()
            .named_action("clean", |robot| {
                let left = robot.require::<i32>("rooms")? - 1;
                robot.set("rooms", left);
                robot.set("battery", robot.require::<i32>("battery")? - 30);
                stateup::Result::<_>::Ok(if left == 0 { Status::Success } else { Status::Running })
            })
        .end()
        .build();
    println!("{}", robot.program());

    robot.set("battery", 70);
    robot.set("rooms", 4);
    while robot.get("rooms") > Some(0) {
        let status = robot.tick_by(0.5);
        let doing = robot.active_leaves();
        let doing = doing.first().map_or("", |leaf| leaf.name());
        println!("{:.1} s  {status:<7} {doing:<5}  {:?}", robot.world().time(), robot.blackboard());
    }
}
