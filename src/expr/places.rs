//! The Rust types that expressions can use, and how their values get into and out of registers.

use std::any::{Any, TypeId};

use super::term::{Place, Type};
use crate::blackboard::{AgentId, Col, ColumnType, DynamicKey, RowMut, Value};
use crate::error::Result;

fn known() -> [(ColumnType, Type, usize); 11] {
    fn of<T: Clone + Default + Send + 'static>(
        ty: Type,
        width: usize,
    ) -> (ColumnType, Type, usize) {
        (ColumnType::of_cloneable::<T>(), ty, width)
    }
    [
        of::<f32>(Type::F32, 1),
        of::<f64>(Type::F64, 1),
        of::<i32>(Type::I32, 1),
        of::<i64>(Type::I64, 1),
        of::<bool>(Type::Bool, 1),
        of::<[f32; 2]>(Type::F32, 2),
        of::<[f32; 3]>(Type::F32, 3),
        of::<[f32; 4]>(Type::F32, 4),
        of::<String>(Type::Text, 1),
        of::<AgentId>(Type::Agent, 1),
        of::<Value>(Type::Dynamic, 1),
    ]
}

/// The type and number of components of a Rust type, if expressions can use it.
pub(super) fn shape(rust_type: TypeId) -> Option<(Type, usize)> {
    let found = known().into_iter().find(|it| it.0.id() == rust_type);
    found.map(|(_, ty, width)| (ty, width))
}

pub(super) fn column_type(ty: Type, width: usize) -> ColumnType {
    let found = (known().into_iter()).find(|it| (it.1, it.2) == (ty.settled(), width));
    found.expect("every term has a column type").0
}

/// Runs `$body` with `$V` as the vector type of that width.
macro_rules! with_vector {
    ($width:expr, $V:ident => $body:expr) => {
        match $width {
            2 => {
                type $V = [f32; 2];
                $body
            }
            3 => {
                type $V = [f32; 3];
                $body
            }
            _ => {
                type $V = [f32; 4];
                $body
            }
        }
    };
}

pub(super) use with_vector;

/// The id of no agent reads as `none`.
pub(super) fn id_value(id: AgentId) -> Value {
    match id == AgentId::default() {
        true => Value::None,
        false => Value::Agent(id),
    }
}

/// A global of any type that [`shape`] knows, or one component of it.
pub(super) fn global(value: &dyn Any, component: usize) -> Value {
    fn plain<T: Any + Clone + Send + Sync>(value: &dyn Any) -> Option<Value> {
        value.downcast_ref().cloned().map(Value::new::<T>)
    }
    fn part<const N: usize>(value: &dyn Any, component: usize) -> Option<Value> {
        (value.downcast_ref::<[f32; N]>()).map(|vector| Value::F32(vector[component]))
    }
    (plain::<f32>(value).or_else(|| plain::<f64>(value)))
        .or_else(|| plain::<i32>(value).or_else(|| plain::<i64>(value)))
        .or_else(|| plain::<bool>(value).or_else(|| plain::<Value>(value)))
        .or_else(|| part::<2>(value, component).or_else(|| part::<3>(value, component)))
        .or_else(|| part::<4>(value, component))
        .or_else(|| value.downcast_ref().copied().map(id_value))
        .or_else(|| (value.downcast_ref::<String>()).map(|text| Value::Text(text.into())))
        .unwrap_or_default()
}

fn read_key(row: &RowMut<'_>, key: &DynamicKey) -> Result<Value> {
    key.boards.of(row).require(&key.name)
}

/// Reads a string, an agent id or a dynamic value.
pub(super) fn read(row: &RowMut<'_>, place: &Place, ty: Type) -> Result<Value> {
    Ok(match (place, ty) {
        (Place::Key(key), _) => read_key(row, key)?,
        (&Place::Column(at), Type::Text) => Value::Text(row.get(Col::<String>::at(at)).into()),
        (&Place::Column(at), Type::Agent) => id_value(*row.get(Col::at(at))),
        (&Place::Column(at), _) => row.get(Col::<Value>::at(at)).clone(),
        (Place::Component { .. }, _) => unreachable!("components are numbers"),
    })
}

/// Writes a string, an agent id or a dynamic value.
pub(super) fn write(row: &mut RowMut<'_>, place: &Place, ty: Type, new: super::dynamic::Operand) {
    match (place, ty) {
        (Place::Key(key), _) => {
            let board = key.boards.of(row);
            let old = new.loose.then(|| board.peek(&key.name)).flatten();
            board.set(&key.name, new.replacing(old.as_ref()));
        }
        (&Place::Column(at), Type::Text) => {
            let text = new.value.as_str().unwrap_or_default();
            text.clone_into(row.state(Col::at(at)));
        }
        (&Place::Column(at), Type::Agent) => {
            *row.state(Col::<AgentId>::at(at)) = new.value.get().unwrap_or_default();
        }
        (&Place::Column(at), _) => {
            let old = row.state(Col::<Value>::at(at));
            *old = new.replacing(Some(old));
        }
        (Place::Component { .. }, _) => unreachable!("components are numbers"),
    }
}
