//! What callbacks may return.

use super::{BoxError, Decided, Status};

/// What an action returns: a [`Status`], `()` for success, or a `Result` of either.
pub trait ActionReply {
    #[doc(hidden)]
    const CAN_RUN: bool = true;

    #[doc(hidden)]
    fn into_status(self) -> Result<Status, BoxError>;
}

impl ActionReply for Status {
    #[inline]
    fn into_status(self) -> Result<Status, BoxError> {
        Ok(self)
    }
}

impl ActionReply for () {
    const CAN_RUN: bool = false;

    #[inline]
    fn into_status(self) -> Result<Status, BoxError> {
        Ok(Status::Success)
    }
}

impl<T: ActionReply, E: Into<BoxError>> ActionReply for Result<T, E> {
    const CAN_RUN: bool = T::CAN_RUN;

    #[inline]
    fn into_status(self) -> Result<Status, BoxError> {
        self.map_err(Into::into)?.into_status()
    }
}

/// What a condition returns: a `bool`, or a `Result` of one.
pub trait ConditionReply {
    #[doc(hidden)]
    fn into_truth(self) -> Result<bool, BoxError>;
}

impl ConditionReply for bool {
    #[inline]
    fn into_truth(self) -> Result<bool, BoxError> {
        Ok(self)
    }
}

impl<E: Into<BoxError>> ConditionReply for Result<bool, E> {
    #[inline]
    fn into_truth(self) -> Result<bool, BoxError> {
        self.map_err(Into::into)
    }
}

/// What a batch callback returns: one `T` for all its agents, [`Decided`] after giving each its
/// own, or a `Result` of either. An action may also return `()` for success.
pub trait BatchReply<T> {
    /// The status of all agents, or `None` if each has been given its own.
    #[doc(hidden)]
    fn into_common(self) -> Result<Option<Status>, BoxError>;
}

impl BatchReply<Status> for () {
    fn into_common(self) -> Result<Option<Status>, BoxError> {
        Ok(Some(Status::Success))
    }
}

impl BatchReply<Status> for Status {
    fn into_common(self) -> Result<Option<Status>, BoxError> {
        Ok(Some(self))
    }
}

impl BatchReply<bool> for bool {
    fn into_common(self) -> Result<Option<Status>, BoxError> {
        Ok(Some(self.into()))
    }
}

impl<T> BatchReply<T> for Decided<T> {
    fn into_common(self) -> Result<Option<Status>, BoxError> {
        Ok(None)
    }
}

impl<T, R: BatchReply<T>, E: Into<BoxError>> BatchReply<T> for Result<R, E> {
    fn into_common(self) -> Result<Option<Status>, BoxError> {
        self.map_err(Into::into)?.into_common()
    }
}
