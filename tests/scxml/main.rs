//! The SCXML loader, as its users see it.

mod content;
mod corpus;
mod data;
mod files;
mod javascript;
mod refusals;
mod support;
