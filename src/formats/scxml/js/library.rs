//! The functions and constants that a chart can use.

use super::operators::power;
use super::values::{Null, number, text, truthy};
use crate::blackboard::{RowMut, Value};
use crate::expr::dialect::Supplied;
use crate::stage::Env;

type Function = fn(&[Value]) -> Value;

/// Those that need nothing but their arguments.
const FUNCTIONS: &[(&str, Function)] = &[
    ("Boolean", |it| Value::Bool(it.first().is_some_and(truthy))),
    ("Number", |it| Value::F64(it.first().map_or(0.0, number))),
    ("String", |it| Value::Text(it.first().map(text).unwrap_or_default())),
    ("isFinite", |it| Value::Bool(nth(it, 0).is_finite())),
    ("isNaN", |it| Value::Bool(nth(it, 0).is_nan())),
    ("Math.abs", |it| Value::F64(nth(it, 0).abs())),
    ("Math.ceil", |it| Value::F64(nth(it, 0).ceil())),
    ("Math.floor", |it| Value::F64(nth(it, 0).floor())),
    ("Math.trunc", |it| Value::F64(nth(it, 0).trunc())),
    ("Math.round", |it| Value::F64(round(nth(it, 0)))),
    ("Math.sqrt", |it| Value::F64(nth(it, 0).sqrt())),
    ("Math.sin", |it| Value::F64(libm::sin(nth(it, 0)))),
    ("Math.cos", |it| Value::F64(libm::cos(nth(it, 0)))),
    ("Math.exp", |it| Value::F64(libm::exp(nth(it, 0)))),
    ("Math.log", |it| Value::F64(libm::log(nth(it, 0)))),
    ("Math.pow", |it| Value::F64(power(nth(it, 0), nth(it, 1)))),
    ("Math.max", |it| Value::F64(greatest(it.iter().map(number)))),
    ("Math.min", |it| Value::F64(-greatest(it.iter().map(|it| -number(it))))),
];

fn nth(arguments: &[Value], index: usize) -> f64 {
    arguments.get(index).map_or(f64::NAN, number)
}

/// Halves go up, also below zero.
fn round(number: f64) -> f64 {
    if number - number.floor() >= 0.5 { number.ceil() } else { number.floor() }
}

fn greatest(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.fold(f64::NEG_INFINITY, |a, b| match a.is_nan() || b.is_nan() {
        true => f64::NAN,
        false => std::cmp::max_by(a, b, f64::total_cmp),
    })
}

pub(super) fn function(name: &str) -> Option<Supplied> {
    if name == "In" {
        return Some(in_state());
    }
    let &(_, function) = FUNCTIONS.iter().find(|it| it.0 == name)?;
    Some(Supplied::pure(move |arguments| Ok(function(arguments))))
}

pub(super) fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|it| it.0).chain(["In", "Math.random"])
}

/// `In` of a name that is computed. It is false for a name that no state has.
fn in_state() -> Supplied {
    Supplied::bound(|scope| {
        scope.states()?.note_asked();
        let states = scope.states.clone();
        Ok(move |row: &mut RowMut<'_>, _: &Env<'_>, name: &[Value]| {
            let found = states.as_ref().zip(name.first()).map(|(all, it)| all.find(&text(it)));
            Ok(Value::Bool(matches!(found, Some(Ok(state)) if state.holds(row))))
        })
    })
}

pub(super) fn constant(name: &str) -> Option<Value> {
    Some(match name {
        "true" | "false" => Value::Bool(name == "true"),
        "null" => Value::new(Null),
        "undefined" => Value::None,
        "NaN" => Value::F64(f64::NAN),
        "Infinity" => Value::F64(f64::INFINITY),
        "Math.PI" => Value::F64(std::f64::consts::PI),
        "Math.E" => Value::F64(std::f64::consts::E),
        _ => return None,
    })
}
