//! The expression language: examples of each rule, and random statements against a plain evaluator.

mod examples;
mod generate;
mod property;
mod scalar;
mod untyped;
