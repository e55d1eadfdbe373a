//! Complex numbers with rational parts.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

/// `(re + im·i) / den`, where `den` is positive. It need not be in lowest terms.
#[derive(Clone, Debug)]
pub(crate) struct Number {
    pub(super) re: BigInt,
    pub(super) im: BigInt,
    pub(super) den: BigInt,
    /// False if it has been rounded.
    pub(super) is_exact: bool,
}

impl Number {
    pub(crate) fn fraction(top: impl Into<BigInt>, bottom: impl Into<BigInt>) -> Self {
        Self { re: top.into(), im: BigInt::ZERO, den: bottom.into(), is_exact: true }
    }

    pub(super) fn integer(value: impl Into<BigInt>) -> Self {
        Self::fraction(value, 1)
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.re.is_zero() && self.im.is_zero()
    }

    pub(super) fn is_real(&self) -> bool {
        self.im.is_zero()
    }

    /// How it compares with zero, if it is real.
    pub(crate) fn sign(&self) -> Option<Ordering> {
        self.is_real().then(|| self.re.cmp(&BigInt::ZERO))
    }

    pub(super) fn as_integer(&self) -> Option<BigInt> {
        let (quotient, remainder) = self.re.div_rem(&self.den);
        (self.is_real() && remainder.is_zero()).then_some(quotient)
    }

    /// The bits of its longest part.
    pub(super) fn size(&self) -> u64 {
        self.re.bits().max(self.im.bits()).max(self.den.bits())
    }

    /// About how many doublings or halvings it is away from 1.
    pub(super) fn scale(&self) -> u64 {
        if self.is_zero() {
            0
        } else {
            self.re.bits().max(self.im.bits()).abs_diff(self.den.bits())
        }
    }

    pub(super) fn negated(self) -> Self {
        Self { re: -self.re, im: -self.im, ..self }
    }

    pub(super) fn conjugate(self) -> Self {
        Self { im: -self.im, ..self }
    }

    pub(super) fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re, ..self }
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        Self {
            re: &self.re * &other.den + &other.re * &self.den,
            im: &self.im * &other.den + &other.im * &self.den,
            den: &self.den * &other.den,
            is_exact: self.is_exact && other.is_exact,
        }
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        Self {
            re: &self.re * &other.re - &self.im * &other.im,
            im: &self.re * &other.im + &self.im * &other.re,
            den: &self.den * &other.den,
            is_exact: self.is_exact && other.is_exact,
        }
    }

    /// It must not be zero.
    pub(super) fn reciprocal(&self) -> Self {
        let (re, im, den) = if self.is_real() {
            (&self.den * self.re.signum(), BigInt::ZERO, self.re.abs())
        } else {
            (&self.re * &self.den, -&self.im * &self.den, self.re.pow(2) + self.im.pow(2))
        };
        Self { re, im, den, is_exact: self.is_exact }
    }

    pub(super) fn reduced(self) -> Self {
        if self.den.is_one() {
            return self;
        }
        let common = self.den.gcd(&self.re).gcd(&self.im);
        Self { re: self.re / &common, im: self.im / &common, den: self.den / common, ..self }
    }
}
