//! Async leaves that wait for tokio tasks, while the game loop keeps ticking.

use std::time::Duration;

use stateup::{Agent, Status, TreeBuilder};
use tokio::task::{JoinError, JoinHandle};

/// Stands for a call to a route planner.
async fn plan_route(millis: u64) -> String {
    tokio::time::sleep(Duration::from_millis(millis)).await;
    format!("a route planned in {millis} ms")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_time().build()?;
    let planner = |millis| {
        let runtime = runtime.handle().clone();
        // A dropped `JoinHandle` leaves its task running. Abort it on drop if that matters.
        move |_: &mut Agent<'_>| -> JoinHandle<_> { runtime.spawn(plan_route(millis)) }
    };
    let store = |agent: &mut Agent<'_>, route: Result<String, JoinError>| {
        route.map(|route| agent.set("route", route))
    };

    #[rustfmt::skip]
    let mut courier = TreeBuilder::new()
        .selector()
            .async_action_then(planner(60_000), store).time_limit(0.1).named("thorough")
            .async_action_then(planner(20), store).named("quick")
        .end()
        .build();

    while courier.tick() == Status::Running {
        std::thread::sleep(Duration::from_millis(10));
    }
    for leaf in ["thorough", "quick"] {
        println!("{leaf}: {:?}", courier.async_end(leaf)?);
    }
    println!("{}", courier.blackboard().require::<String>("route")?);
    Ok(())
}
