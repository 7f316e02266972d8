//! The spans of the `tracing` feature.

use std::sync::{Arc, Mutex};

use stateup::{Schema, StateBuilder, World};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber, field::Field};

use crate::support::*;

/// Writes each span down as its name and fields.
struct Spans(LevelFilter, Arc<Mutex<Vec<String>>>);

impl Subscriber for Spans {
    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.0)
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut line = span.metadata().name().to_string();
        span.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            line += &format!(" {field}={value:?}");
        });
        self.1.lock().unwrap().push(line);
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn spans_of(level: LevelFilter, work: impl FnOnce()) -> Vec<String> {
    // With a single subscriber, a test on another thread could switch a span off for all threads.
    let _second = Dispatch::new(Spans(LevelFilter::OFF, Arc::default()));
    let lines = Arc::<Mutex<Vec<_>>>::default();
    tracing::subscriber::with_default(Spans(level, lines.clone()), work);
    lines.lock().unwrap().clone()
}

#[test]
fn ticks_and_blackboard_writes_have_spans() {
    let mut schema = Schema::new().open();
    let [a, b] = ["a", "b"].map(|name| schema.column::<i32>(name));
    let logic = tree().action(|agent| {
        agent.set("a", 1);
        agent.set("loose", 1);
        agent.remove("loose");
    });
    let Scene { mut world, population, agents } = Scene::new(&schema, logic, 1);
    let wind = world.add_global("wind", 0).unwrap();

    let lines = spans_of(LevelFilter::TRACE, || {
        world.tick(0.5).unwrap();
        world.set(agents[0], b, 2).unwrap();
        world.set_column(population, a, &[3]).unwrap();
        world.columns_mut(population, (b, a)).unwrap();
        *world.global_mut(wind).unwrap() = 4;
    });
    let keys = ["a", "loose", "loose", "b", "a", "b", "a", "wind"];
    assert_eq!(lines[0], "tick number=1 dt=0.5");
    assert_eq!(lines[1..], keys.map(|key| format!("blackboard.write key={key:?}")));
}

#[test]
fn a_transition_has_one_span_for_all_the_agents_that_take_it() {
    let door = StateBuilder::new().initial("shut").state("shut").on("push", "open").state("open");
    let mut world = World::default();
    let doors = world.add_population(&Schema::new(), door.compile().unwrap()).unwrap();
    let ids = world.spawn(doors, 5).unwrap();
    world.tick(0.0).unwrap();
    world.send(&ids[..3], "push").unwrap();
    let lines = spans_of(LevelFilter::DEBUG, || world.tick(0.5).unwrap());
    assert_eq!(lines, ["tick number=2 dt=0.5", r#"transition from="shut" to="open" agents=3"#]);
}
