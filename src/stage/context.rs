//! The host's own data, lent to callbacks for one call into the world.

use std::any::Any;
use std::cell::{Ref, RefCell, RefMut};
use std::ops::Deref;

use crate::blackboard::short_type_name;
use crate::error::{Error, ErrorKind, Result};

/// A `&mut C` that callbacks borrow in turn. The trait hides its lifetime, which is invariant.
pub(crate) trait Exclusive {
    fn read(&self) -> Option<Ref<'_, dyn Any>>;
    fn write(&self) -> Option<RefMut<'_, dyn Any>>;
}

impl Exclusive for RefCell<&mut dyn Any> {
    fn read(&self) -> Option<Ref<'_, dyn Any>> {
        Some(Ref::map(self.try_borrow().ok()?, |it| &**it))
    }

    fn write(&self) -> Option<RefMut<'_, dyn Any>> {
        let borrowed = self.try_borrow_mut().ok()?;
        Some(RefMut::map(borrowed, |it| &mut **it))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Context<'t> {
    Shared(&'t (dyn Any + Sync)),
    /// Keeps the tick on the caller's thread.
    Exclusive(&'t dyn Exclusive),
}

impl<'t> Context<'t> {
    pub const NONE: Context<'static> = Context::Shared(&NoContext);

    #[inline]
    pub fn get<C: Any>(self) -> Result<ContextRef<'t, C>> {
        let borrowed = match self {
            Self::Shared(shared) => (shared as &dyn Any).downcast_ref().map(Borrowed::Shared),
            Self::Exclusive(exclusive) => {
                let any = exclusive.read().ok_or_else(in_use)?;
                let found = Ref::filter_map(any, <dyn Any>::downcast_ref);
                found.ok().map(Borrowed::Exclusive)
            }
        };
        borrowed.map(ContextRef).ok_or_else(|| missing::<C>("&", ""))
    }

    #[inline]
    pub fn get_mut<C: Any>(self) -> Result<RefMut<'t, C>> {
        let missing = || missing::<C>("&mut ", "_mut");
        let Self::Exclusive(exclusive) = self else {
            return Err(missing());
        };
        let any = exclusive.write().ok_or_else(in_use)?;
        RefMut::filter_map(any, <dyn Any>::downcast_mut).map_err(|_| missing())
    }
}

struct NoContext;

#[cold]
fn missing<C>(borrow: &str, suffix: &str) -> Error {
    let name = short_type_name::<C>();
    let message = format!("this call was given no context of type {borrow}{name}");
    Error::new(ErrorKind::TypeMismatch, message).fix(format!("pass one to `tick_with{suffix}`"))
}

#[cold]
fn in_use() -> Error {
    Error::new(ErrorKind::InvalidValue, "the context is already borrowed")
        .fix("drop the first borrow before taking another")
}

/// The host's context, borrowed for reading.
pub struct ContextRef<'t, C>(Borrowed<'t, C>);

enum Borrowed<'t, C> {
    Shared(&'t C),
    Exclusive(Ref<'t, C>),
}

impl<C> Deref for ContextRef<'_, C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        match &self.0 {
            Borrowed::Shared(context) => context,
            Borrowed::Exclusive(context) => context,
        }
    }
}
