//! What an operand is for, and the values that it may take there.

use crate::error::{Error, ErrorKind, Result};

/// An operand's name in messages, and its domain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Role {
    pub name: &'static str,
    pub domain: Domain,
}

/// A constant outside its domain is a build error. A computed value outside is a fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Domain {
    Test,
    Action,
    /// Any number, NaN too.
    Score,
    Finite,
    /// Seconds. An infinite duration is never over.
    Duration,
    /// Finite and not negative.
    Share,
    Probability,
    Whole {
        least: u32,
        most: u32,
    },
}

impl Domain {
    pub const COUNT: Self = Self::Whole { least: 0, most: u32::MAX };

    #[inline]
    pub fn holds(self, value: f64) -> bool {
        match self {
            Self::Test | Self::Action | Self::Score => true,
            Self::Finite => value.is_finite(),
            Self::Duration => value >= 0.0,
            Self::Share => value >= 0.0 && value.is_finite(),
            Self::Probability => (0.0..=1.0).contains(&value),
            Self::Whole { least, most } => {
                f64::from(value as u32) == value && (least..=most).contains(&(value as u32))
            }
        }
    }
}

impl Role {
    pub const fn new(name: &'static str, domain: Domain) -> Self {
        Self { name, domain }
    }

    pub fn check(self, value: f64) -> Result<()> {
        if self.domain.holds(value) {
            return Ok(());
        }
        let wanted = match self.domain {
            Domain::Duration => "zero or more seconds".into(),
            Domain::Share => "finite and zero or more".into(),
            Domain::Probability => "from 0 to 1".into(),
            Domain::Whole { least, most } => format!("a whole number from {least} to {most}"),
            _ => "finite".to_string(),
        };
        let message = format!("the {} must be {wanted}, not {value}", self.name);
        Err(Error::new(ErrorKind::InvalidValue, message))
    }
}
