//! Type rules: which operands an operator takes, and how a value gets to another type.

use std::ops::Range;

use smallvec::SmallVec;

use super::ast::{Arithmetic, Comparison};
use super::check::Checker;
use super::dynamic::{self, Operand};
use super::number::{Number, Unary, with_number};
use super::term::{Op, Term, Type};
use crate::error::{Error, ErrorKind, Result};

/// A scalar, or the components of a vector.
pub(super) type Terms = SmallVec<[Term; 1]>;

impl Checker<'_> {
    pub fn mismatch(&self, message: String, span: &Range<usize>) -> Error {
        Error::new(ErrorKind::TypeMismatch, message).caret(self.source, span.clone())
    }

    /// The term as a `ty`, if that needs no cast.
    pub fn coerce(&self, term: Term, ty: Type) -> Result<Term> {
        let span = term.span.clone();
        match (term.ty, ty) {
            (from, _) if from == ty => Ok(term),
            (Type::AnyInt, _) if ty.is_number() => self.settle(term, ty),
            (Type::AnyFloat, _) if ty.is_float() => self.settle(term, ty),
            (from, Type::Dynamic) if from.is_loose() => {
                let settled = self.settle(term, from.settled())?.converted(ty, true);
                Ok(Term::new(Op::Loose(Box::new(settled)), ty, &span))
            }
            (Type::Dynamic, _)
            | (_, Type::Dynamic)
            | (Type::I32, Type::I64)
            | (Type::I32 | Type::I64 | Type::F32, Type::F64) => Ok(term.converted(ty, true)),
            (from, _) => {
                let error = self.mismatch(format!("expected {ty}, found {from}"), &span);
                Err(match (from.is_number(), ty) {
                    (true, Type::Bool) => error.fix("compare it, as in `… != 0`"),
                    _ if ty.is_number() && (from.is_number() || from == Type::Bool) => {
                        error.fix(format!("convert it with `{ty}(…)`"))
                    }
                    _ => error,
                })
            }
        }
    }

    /// Gives a loose term, and the loose terms in it, the type `ty`.
    fn settle(&self, mut term: Term, ty: Type) -> Result<Term> {
        self.settle_in_place(&mut term, ty)?;
        Ok(term)
    }

    fn settle_in_place(&self, term: &mut Term, ty: Type) -> Result<()> {
        term.ty = ty;
        let parts: &mut [Term] = match &mut term.op {
            Op::Const(value) => {
                *value =
                    with_number!(ty.settled(), T => dynamic::cast(value, false).map(T::to_value))
                        .map_err(|error| error.caret(self.source, term.span.clone()))?;
                &mut []
            }
            Op::Unary(_, operand) => std::slice::from_mut(operand),
            Op::Arithmetic(_, operands) | Op::Math(_, operands) => &mut **operands,
            Op::Choice(parts) => &mut parts[1..],
            _ => &mut [],
        };
        (parts.iter_mut()).try_for_each(|part| self.settle_in_place(part, ty))
    }

    pub fn expect_number(&self, term: &Term) -> Result<()> {
        if term.ty.is_number() || term.ty == Type::Dynamic {
            return Ok(());
        }
        let error = self.mismatch(format!("expected a number, found {}", term.ty), &term.span);
        Err(match term.ty {
            Type::Bool => error.fix("convert it with `i32(…)` or `f32(…)`"),
            _ => error,
        })
    }

    /// The type in which two values of any kind meet.
    pub fn common(&self, a: &Term, b: &Term) -> Result<Type> {
        let meet = a.ty == b.ty
            || (a.ty.is_number() && b.ty.is_number())
            || [a.ty, b.ty].contains(&Type::Dynamic);
        match meet {
            true => Ok(a.ty.common(b.ty)),
            false => Err(self.mismatch(format!("expected {}, found {}", a.ty, b.ty), &b.span)),
        }
    }

    pub fn pair(&self, a: Term, b: Term, ty: Type) -> Result<Box<[Term; 2]>> {
        Ok(Box::new([self.coerce(a, ty)?, self.coerce(b, ty)?]))
    }

    pub fn arithmetic(
        &self,
        op: Arithmetic,
        a: Term,
        b: Term,
        span: &Range<usize>,
    ) -> Result<Term> {
        if op != Arithmetic::Add || ![a.ty, b.ty].contains(&Type::Text) {
            self.expect_number(&a)?;
            self.expect_number(&b)?;
        }
        let ty = match op {
            Arithmetic::Divide => self.common(&a, &b)?.real(),
            _ => self.common(&a, &b)?,
        };
        if let (Some(a), Some(b)) = (literal(&a), literal(&b))
            && let Ok(value) = dynamic::arithmetic(op, &a, &b)
        {
            return Ok(Term::new(Op::Const(value), ty, span));
        }
        Ok(Term::new(Op::Arithmetic(op, self.pair(a, b, ty)?), ty, span))
    }

    pub fn unary(&self, op: Unary, a: Term, span: &Range<usize>) -> Result<Term> {
        self.expect_number(&a)?;
        let ty = if op == Unary::Sqrt { a.ty.real() } else { a.ty };
        Ok(match literal(&a).map(|a| dynamic::unary(op, &a.value)) {
            Some(Ok(value)) => Term::new(Op::Const(value), ty, span),
            _ => Term::new(Op::Unary(op, Box::new(self.coerce(a, ty)?)), ty, span),
        })
    }

    pub fn compare(&self, op: Comparison, a: Term, b: Term, span: &Range<usize>) -> Result<Term> {
        let ty = self.common(&a, &b)?.settled();
        let equality = matches!(op, Comparison::Equal | Comparison::NotEqual);
        if !equality && matches!(ty, Type::Bool | Type::Agent) {
            return Err(self.mismatch(format!("{ty} has no order"), span));
        }
        Ok(Term::new(Op::Compare(op, self.pair(a, b, ty)?), Type::Bool, span))
    }

    /// Pairs the components of two values. A scalar goes with each component of a vector.
    pub fn zip(&self, a: Terms, b: Terms, span: &Range<usize>) -> Result<Vec<(Term, Term)>> {
        let width = a.len().max(b.len());
        let spread = |mut terms: Terms| match terms.len() {
            len if len == width => Ok(terms),
            1 => {
                let shared = self.coerce(terms.remove(0), Type::F32)?.shared();
                Ok(Terms::from_elem(shared, width))
            }
            len => Err(self.mismatch(format!("vectors of {len} and {width} numbers"), span)),
        };
        Ok(spread(a)?.into_iter().zip(spread(b)?).collect())
    }
}

fn literal(term: &Term) -> Option<Operand> {
    match &term.op {
        Op::Const(value) if term.ty.is_loose() => {
            Some(Operand { value: value.clone(), loose: true })
        }
        _ => None,
    }
}
