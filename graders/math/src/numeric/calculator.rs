//! Arithmetic that knows when its precision is too low to tell two values apart.
//!
//! Irrational values have `precision` bits after the point, and count as equal if half of those
//! agree. That is sound only for values of moderate size, so a very large or small one, or a long
//! literal beside an irrational one, asks for a higher precision. This is how `10^{100} + \sqrt2`
//! differs from `10^{100} + \sqrt3`, and `\sqrt2` from any decimal.

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive};

use super::series::Fixed;
use super::{Budget, Fault, Number, Result};

/// The most bits in an exact value: about 20,000 digits.
pub(super) const MAX_BITS: u64 = 1 << 16;

/// Longer fractions cost more to reduce than reducing saves.
const MAX_REDUCED_BITS: u64 = 128;

/// Bits of precision that are held back for rounding errors.
const GUARD: u64 = 256;

pub(super) struct Calculator<'a> {
    pub(super) budget: &'a Budget,
    pub(super) precision: u64,
    /// Whether a real operand has given a complex result, as in the root of a negative number.
    pub(super) left_reals: bool,
}

impl Calculator<'_> {
    pub(super) fn add(&self, a: &Number, b: &Number) -> Result<Number> {
        self.prepare(a, b)?;
        self.finish(a.plus(b))
    }

    pub(super) fn subtract(&self, a: &Number, b: &Number) -> Result<Number> {
        self.add(a, &b.clone().negated())
    }

    pub(super) fn multiply(&self, a: &Number, b: &Number) -> Result<Number> {
        self.prepare(a, b)?;
        let product = a.times(b);
        if !product.is_exact {
            // Checked before rounding, which would turn a tiny product into zero.
            self.allow(product.scale())?;
        }
        self.finish(product)
    }

    pub(super) fn divide(&self, a: &Number, b: &Number) -> Result<Number> {
        if b.is_zero() {
            return Err(Fault::Undefined);
        }
        self.budget.spend(2, b.size())?;
        self.multiply(a, &b.reciprocal())
    }

    pub(super) fn integer_power(&self, base: &Number, exponent: &BigInt) -> Result<Number> {
        // Only a root of unity survives a longer exponent, and it still pays for each step.
        let steps = exponent.bits().to_u16().ok_or(Fault::TooLarge)?;
        let mut power = Number::integer(1);
        for bit in (0..steps).rev() {
            power = self.multiply(&power, &power)?;
            if exponent.magnitude().bit(bit.into()) {
                power = self.multiply(&power, base)?;
            }
        }
        if exponent.is_negative() { self.divide(&Number::integer(1), &power) } else { Ok(power) }
    }

    fn prepare(&self, a: &Number, b: &Number) -> Result<()> {
        if a.is_exact != b.is_exact {
            self.allow(if a.is_exact { a.size() } else { b.size() })?;
        }
        // The work goes by the product of the lengths, and a word is the shortest length.
        self.budget.spend(4, (a.size().max(32) * b.size().max(32)).isqrt())?;
        self.budget.spend(u64::from(!(a.is_exact && b.is_exact)) * 4, self.precision)
    }

    fn finish(&self, number: Number) -> Result<Number> {
        match number.size() {
            _ if !number.is_exact => self.settle(Fixed::of(&number, self.precision)),
            size @ ..=MAX_REDUCED_BITS if !number.den.is_one() => {
                self.budget.spend(size / 2, 0)?;
                Ok(number.reduced())
            }
            ..=MAX_BITS => Ok(number),
            _ => Err(Fault::TooLarge),
        }
    }

    /// Makes a number of a rounded result. A part that is all but an integer becomes that integer,
    /// so that `\sin\pi` is zero, and noise cannot carry a value across a branch cut.
    pub(super) fn settle(&self, value: Fixed) -> Result<Number> {
        let bits = self.precision;
        let nearest = |part: &BigInt| {
            let whole: BigInt = (part + (BigInt::one() << (bits - 1))) >> bits;
            ((part - (&whole << bits)).bits() < bits / 2).then_some(whole)
        };
        let number = match (nearest(&value.re), nearest(&value.im)) {
            (Some(re), Some(im)) => Number { im, ..Number::integer(re) },
            (re, im) => Number {
                re: re.map_or(value.re, |whole| whole << bits),
                im: im.map_or(value.im, |whole| whole << bits),
                den: BigInt::one() << bits,
                is_exact: false,
            },
        };
        self.allow(number.scale()).map(|()| number)
    }

    /// `number` as the operand of an irrational function.
    pub(super) fn fixed(&self, number: &Number) -> Result<Fixed> {
        self.allow(if number.is_exact { number.size() } else { number.scale() })?;
        self.budget.spend(2, self.precision)?;
        Ok(Fixed::of(number, self.precision))
    }

    /// Checks that the precision is enough for values as far as `2^scale` from 1.
    pub(super) fn allow(&self, scale: u64) -> Result<()> {
        if scale <= (self.precision - GUARD) / 4 { Ok(()) } else { Err(Fault::Imprecise) }
    }
}
