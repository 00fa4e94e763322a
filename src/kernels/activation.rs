//! Activation functions and their slopes, in branch-free scalar form that the compiler vectorises.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};

use super::vector::{ROUND, dispatch, opaque};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Activation {
    Clamp { low: f32, high: f32 },
    Sigmoid,
    Silu,
    HardSwish,
    Gelu,
    GeluTanh,
}

impl Activation {
    pub const NONE: Self = Self::Clamp {
        low: f32::NEG_INFINITY,
        high: f32::INFINITY,
    };

    pub fn apply(self, values: &mut [f32]) {
        let curves = Curves::new();
        match self {
            Self::Clamp { low, high } => map(values, move |x| clamp(x, low, high)),
            Self::Sigmoid => map(values, move |x| curves.ratio(curves.one, x)),
            Self::Silu => map(values, move |x| curves.ratio(x, x)),
            Self::HardSwish => {
                let [sixth, half, one] = opaque([1.0 / 6.0, 0.5, 1.0]);
                map(values, move |x| x * clamp(x * sixth + half, 0.0, one));
            }
            Self::Gelu => map(values, move |x| x * curves.normal(x).0),
            Self::GeluTanh => map(values, move |x| curves.ratio(x, cubic(x).0)),
        }
    }

    /// The slope follows from the output, so the input need not be kept for the backward pass.
    pub fn slope_from_output(self) -> bool {
        matches!(self, Self::Clamp { .. } | Self::Sigmoid)
    }

    /// Multiplies `gradient` by the slope. `at` is the output where [`Self::slope_from_output`],
    /// and otherwise the input.
    pub fn chain(self, gradient: &mut [f32], at: &[f32]) {
        assert_eq!(gradient.len(), at.len());
        let curves = Curves::new();
        match self {
            Self::Clamp { low, high } => {
                scale(
                    gradient,
                    at,
                    move |y| if (y > low) & (y < high) { 1.0 } else { 0.0 },
                );
            }
            Self::Sigmoid => scale(gradient, at, |y| y * (1.0 - y)),
            Self::Silu => scale(gradient, at, move |x| curves.gated_slope(x, (x, 1.0))),
            Self::HardSwish => scale(gradient, at, |x| {
                let inner = if x < 3.0 { x * (1.0 / 3.0) + 0.5 } else { 1.0 };
                if x > -3.0 { inner } else { 0.0 }
            }),
            Self::Gelu => scale(gradient, at, move |x| {
                let (share, density) = curves.normal(x);
                share + x * density
            }),
            Self::GeluTanh => scale(gradient, at, move |x| curves.gated_slope(x, cubic(x))),
        }
    }
}

fn map(values: &mut [f32], function: impl Fn(f32) -> f32) {
    dispatch(
        #[inline(always)]
        move || {
            for value in values {
                *value = function(*value);
            }
        },
    );
}

fn scale(values: &mut [f32], at: &[f32], slope: impl Fn(f32) -> f32) {
    dispatch(
        #[inline(always)]
        move || {
            for (value, &at) in values.iter_mut().zip(at) {
                *value *= slope(at);
            }
        },
    );
}

/// Keeps NaN, and compiles to two instructions.
#[inline(always)]
fn clamp(x: f32, low: f32, high: f32) -> f32 {
    let x = if x < low { low } else { x };
    if high < x { high } else { x }
}

/// The constants of the exponential and of the curves that are made of it.
#[derive(Clone, Copy)]
pub(super) struct Curves {
    one: f32,
    bounds: [f32; 2],
    round: f32,
    powers: [f32; 4],
    logistic: f32,
    bell: [f32; 3],
    tail: [f32; 5],
}

impl Curves {
    pub fn new() -> Self {
        opaque(Self {
            one: 1.0,
            bounds: [-80.0, 80.0],
            round: ROUND,
            powers: [0.693_124_2, 0.240_240_99, 0.055_906_426, 0.009_582_853],
            logistic: -LOG2_E,
            bell: [
                -0.5 * LOG2_E,
                0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2,
                0.231_641_9,
            ],
            tail: [
                0.319_381_54,
                -0.356_563_78,
                1.781_477_9,
                -1.821_256,
                1.330_274_5,
            ],
        })
    }

    /// 2ˣ within 3e-6 relative, for x held to ±80 so that later products stay normal numbers.
    #[inline(always)]
    pub fn exp2(self, x: f32) -> f32 {
        let (x, [a, b, c, d]) = (clamp(x, self.bounds[0], self.bounds[1]), self.powers);
        let shifted = x + self.round;
        let r = x - (shifted - self.round);
        let fraction = self.one + r * (a + r * (b + r * (c + r * d)));
        f32::from_bits(fraction.to_bits().wrapping_add(shifted.to_bits() << 23))
    }

    /// `value · sigmoid(x)`.
    #[inline(always)]
    fn ratio(self, value: f32, x: f32) -> f32 {
        value / (self.one + self.exp2(x * self.logistic))
    }

    /// The slope of `x · sigmoid(u)`, given `u` and its slope.
    #[inline(always)]
    fn gated_slope(self, x: f32, (u, slope): (f32, f32)) -> f32 {
        let gate = self.ratio(self.one, u);
        gate * (self.one + x * slope * (self.one - gate))
    }

    /// The standard normal distribution function and density (Abramowitz and Stegun, 26.2.17).
    #[inline(always)]
    fn normal(self, x: f32) -> (f32, f32) {
        let ([fall, height, width], [a, b, c, d, e]) = (self.bell, self.tail);
        let density = self.exp2(x * x * fall) * height;
        let t = self.one / (self.one + width * x.abs());
        let tail = density * t * (a + t * (b + t * (c + t * (d + t * e))));
        (if x < 0.0 { tail } else { self.one - tail }, density)
    }
}

/// The argument of the sigmoid in GELU's tanh form, and its slope.
#[inline(always)]
fn cubic(x: f32) -> (f32, f32) {
    const LINEAR: f32 = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    const CUBIC: f32 = LINEAR * 0.044_715;
    (x * (LINEAR + CUBIC * x * x), LINEAR + 3.0 * CUBIC * x * x)
}
