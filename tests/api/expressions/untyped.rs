//! Expressions made with no regard for types run, or get an error with a caret. None panics.

use fastrand::Rng;
use stateup::{AgentId, Schema, Value};

use crate::support::*;

const TARGETS: &str = "b i l x d v v.y w s id any key";
const ATOMS: &str = "0 2 -1 0.5 1e300 9223372036854775807 true 'a' none self dt time pi random()";
const FORMS: &str = "(@+@) (@-@) (@*@) (@/@) (@//@) (@%@) (@<@) (@==@) (@&&@) (b?@:@) (@?@:@) (-@) \
    (!@) (@).x abs(@) sqrt(@) round(@) sin(@) pow(@,@) min(@,@) clamp(@,@,@) lerp(@,@,@) i32(@) \
    i64(@) f32(@) f64(@) has(@) vec(@,@) dot(@,@) length(@) distance(@,@)";

fn word(random: &mut Rng, words: &'static str) -> &'static str {
    random.choice(Vec::from_iter(words.split(' '))).unwrap()
}

fn expression(random: &mut Rng, depth: u32) -> String {
    let words = match random.u32(..4) {
        _ if depth > 0 && random.u32(..4) > 0 => FORMS,
        0 | 1 => ATOMS,
        _ => TARGETS,
    };
    let mut parts = word(random, words).split('@');
    let first = parts.next().unwrap().to_string();
    parts.fold(first, |text, part| text + &expression(random, depth - 1) + part)
}

#[test]
fn any_statement_runs_or_is_pointed_at() {
    let mut schema = Schema::new();
    schema.column::<bool>("b");
    schema.column::<i32>("i");
    schema.column::<i64>("l");
    schema.column::<f32>("x");
    schema.column::<f64>("d");
    schema.column::<[f32; 2]>("v");
    schema.column::<[f32; 3]>("w");
    schema.column::<String>("s");
    schema.column::<AgentId>("id");
    schema.column::<Value>("any");
    let (mut random, mut ran) = (Rng::with_seed(1), 0);
    for case in 0..6000 {
        let source =
            format!("{} = {}", word(&mut random, TARGETS), expression(&mut random, 1 + case % 3));
        let outcome = std::panic::catch_unwind(|| {
            let mut agent = tree().schema(&schema).action_expr(&source).try_build()?;
            agent.set("key", 1.5_f32);
            agent.set("b", case % 2 == 0);
            agent.try_tick(0.5)
        });
        match outcome.unwrap_or_else(|_| panic!("{source}")) {
            Ok(_) => ran += 1,
            Err(error) => assert!(error.to_string().contains('^'), "{source}: {error}"),
        }
    }
    assert!(ran > 1000, "only {ran} ran");
}
