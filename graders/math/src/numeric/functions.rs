//! Powers, roots and the named functions.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};

use super::calculator::Calculator;
use super::series::Fixed;
use super::{Fault, Number, Result};
use crate::tree::Function;

impl Calculator<'_> {
    pub(super) fn power(&mut self, base: &Number, exponent: &Number) -> Result<Number> {
        self.budget.spend(2, exponent.size())?;
        if let Some(exponent) = exponent.as_integer() {
            return self.integer_power(base, &exponent);
        }
        if base.is_zero() {
            return if exponent.re.is_positive() {
                Ok(base.clone())
            } else {
                Err(Fault::Undefined)
            };
        }
        let is_rational = exponent.is_exact && exponent.is_real();
        if is_rational && exponent.den == 2.into() {
            let root = self.sqrt(base)?;
            return self.integer_power(&root, &exponent.re);
        }
        // At school the cube root of -8 is -2.
        if is_rational && exponent.den.is_odd() && base.sign() == Some(Ordering::Less) {
            let size = self.power(&base.clone().negated(), exponent)?;
            return Ok(if exponent.re.is_odd() { size.negated() } else { size });
        }
        let log = self.ln(base)?;
        self.exp(&self.multiply(&log, exponent)?)
    }

    pub(super) fn pi(&self) -> Result<Number> {
        let log = self.fixed(&Number::integer(-1))?.ln(self.budget)?;
        self.settle(Fixed { re: log.im, im: BigInt::ZERO, ..log })
    }

    pub(super) fn apply(&mut self, function: Function, operands: &[Number]) -> Result<Number> {
        let (x, one) = (&operands[0], Number::integer(1));
        match function {
            Function::Abs if x.is_real() => Ok(Number { re: x.re.abs(), ..x.clone() }),
            Function::Abs => self.sqrt(&self.multiply(x, &x.clone().conjugate())?),
            Function::Floor => self.floor(x),
            Function::Ceiling => Ok(self.floor(&x.clone().negated())?.negated()),
            Function::Factorial => self.falling(x, x),
            Function::Binomial => {
                let count = &operands[1];
                self.divide(&self.falling(x, count)?, &self.falling(count, count)?)
            }
            Function::Exp => self.exp(x),
            Function::Ln => self.ln(x),
            Function::Sinh => Ok(self.hyperbolic(x)?.0),
            Function::Cosh => Ok(self.hyperbolic(x)?.1),
            Function::Tanh => self.hyperbolic(x).and_then(|(sinh, cosh)| self.divide(&sinh, &cosh)),
            Function::Sin => Ok(self.circular(x)?.0),
            Function::Cos => Ok(self.circular(x)?.1),
            Function::Tan => self.circular(x).and_then(|(sin, cos)| self.divide(&sin, &cos)),
            Function::Cot => self.circular(x).and_then(|(sin, cos)| self.divide(&cos, &sin)),
            Function::Sec => self.divide(&one, &self.circular(x)?.1),
            Function::Csc => self.divide(&one, &self.circular(x)?.0),
            Function::Arcsin | Function::Arccos => {
                let other = self.sqrt(&self.subtract(&one, &self.multiply(x, x)?)?)?;
                if function == Function::Arcsin {
                    self.angle(&other, x)
                } else {
                    self.angle(x, &other)
                }
            }
            Function::Arctan => {
                let length = self.sqrt(&self.add(&one, &self.multiply(x, x)?)?)?;
                self.angle(&self.divide(&one, &length)?, &self.divide(x, &length)?)
            }
        }
    }

    fn sqrt(&mut self, x: &Number) -> Result<Number> {
        if !x.is_real() {
            let log = self.ln(x)?;
            return self.exp(&self.multiply(&log, &Number::fraction(1, 2))?);
        }
        let fixed = self.fixed(x)?;
        self.budget.spend(24, self.precision)?;
        let root = self.settle(Fixed { re: (fixed.re.abs() << fixed.bits).sqrt(), ..fixed })?;
        self.left_reals |= x.re.is_negative();
        Ok(if x.re.is_negative() { root.times_i() } else { root })
    }

    pub(super) fn exp(&self, x: &Number) -> Result<Number> {
        let fixed = self.fixed(x)?;
        let whole = (fixed.re.abs() >> fixed.bits).to_u32().ok_or(Fault::TooLarge)?;
        self.allow(u64::from(whole) * 3 / 2)?;
        self.settle(fixed.exp(self.budget)?)
    }

    fn ln(&mut self, x: &Number) -> Result<Number> {
        self.left_reals |= x.sign() == Some(Ordering::Less);
        self.settle(self.fixed(x)?.ln(self.budget)?)
    }

    /// The hyperbolic sine and cosine.
    fn hyperbolic(&self, x: &Number) -> Result<(Number, Number)> {
        let (half, grown) = (Number::fraction(1, 2), self.exp(x)?);
        let (up, down) = (self.multiply(&half, &grown)?, self.divide(&half, &grown)?);
        Ok((self.subtract(&up, &down)?, self.add(&up, &down)?))
    }

    /// The sine and cosine.
    fn circular(&self, x: &Number) -> Result<(Number, Number)> {
        let (sinh, cosh) = self.hyperbolic(&x.clone().times_i())?;
        Ok((sinh.times_i().negated(), cosh))
    }

    /// The angle that has this cosine and sine.
    fn angle(&self, cos: &Number, sin: &Number) -> Result<Number> {
        let turn = self.add(cos, &sin.clone().times_i())?;
        Ok(self.settle(self.fixed(&turn)?.ln(self.budget)?)?.times_i().negated())
    }

    fn floor(&self, x: &Number) -> Result<Number> {
        self.budget.spend(1, x.size())?;
        x.is_real().then(|| Number::integer(x.re.div_floor(&x.den))).ok_or(Fault::Undefined)
    }

    /// `x (x - 1) (x - 2) …`, with `count` factors.
    fn falling(&self, x: &Number, count: &Number) -> Result<Number> {
        self.budget.spend(1, count.size())?;
        let count =
            count.as_integer().filter(|count| !count.is_negative()).ok_or(Fault::Undefined)?;
        let mut product = Number::integer(1);
        for step in 0..count.to_u16().ok_or(Fault::TooLarge)? {
            product = self.multiply(&product, &self.subtract(x, &Number::integer(step))?)?;
        }
        Ok(product)
    }
}
