//! What must be known of the whole document before any part of it is compiled.

use std::collections::BTreeMap;
use std::sync::Arc;

use smol_str::SmolStr;

use super::js::{self, Names, Source};
use crate::error::Result;
use crate::formats::malformed;
use crate::formats::xml::Element;

pub(super) struct Survey {
    pub names: Arc<Names>,
    /// The document's variables, as declared.
    pub variables: Vec<SmolStr>,
    /// Whether anything may read more of an event than its name and data.
    pub reads_envelopes: bool,
    pub reads_processors: bool,
}

pub(super) fn is_state(element: &Element) -> bool {
    matches!(&*element.name, "state" | "parallel" | "final" | "history")
}

impl Survey {
    /// Also gives an id to each state that has none.
    pub fn of(root: &mut Element) -> Result<Self> {
        name_states(root, &mut 0);
        let states = unique_ids(root.walk().filter(|it| is_state(it)))?.into_iter().collect();
        let chart = root.get("name").map(SmolStr::new);
        let mut names = Arc::new(Names { states, chart, ..Names::default() });

        let mut variables = unique_ids(root.walk().filter(|it| it.name == "data"))?;
        for element in root.walk() {
            let declared = match &*element.name {
                "data" => js::check_variable(id(element)),
                "script" => {
                    Source::new(&names).declarations(&element.text).map(|it| variables.extend(it))
                }
                _ => Ok(()),
            };
            declared.map_err(|error| element.blame(error))?;
        }
        let known = Arc::make_mut(&mut names);
        variables.retain(|name| known.variables.insert(name.clone()));
        known.is_complete = true;

        let texts =
            || root.walk().flat_map(|it| it.attributes.iter().map(|it| &it.1).chain([&it.text]));
        let is_plain = |after: &str| after.starts_with(".name") || after.starts_with(".data");
        Ok(Self {
            names,
            variables,
            reads_envelopes: !texts().all(|text| text.split("_event").skip(1).all(is_plain)),
            reads_processors: texts().any(|text| text.contains("_ioprocessors")),
        })
    }
}

/// The id of a state or of a `<data>`.
pub(super) fn id(element: &Element) -> &str {
    element.get("id").unwrap_or_default()
}

/// No legal id has a `#`.
fn name_states(element: &mut Element, count: &mut usize) {
    if is_state(element) && element.get("id").is_none() {
        *count += 1;
        element.attributes.insert(0, ("id".into(), format!("{}#{count}", element.name)));
    }
    element.children.iter_mut().for_each(|child| name_states(child, count));
}

fn unique_ids<'e>(elements: impl Iterator<Item = &'e Element>) -> Result<Vec<SmolStr>> {
    let mut lines = BTreeMap::new();
    let once = |element: &'e Element| match lines.insert(id(element), element.line) {
        Some(line) => Err(element
            .blame(malformed(format!("the id `{}` is already used on line {line}", id(element))))),
        None => Ok(id(element).into()),
    };
    elements.map(once).collect()
}
