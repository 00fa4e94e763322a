//! Activation functions and their slopes, in branch-free scalar form that the compiler vectorises.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};

use super::vector::dispatch;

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
        match self {
            Self::Clamp { low, high } => map(values, move |x| clamp(x, low, high)),
            Self::Sigmoid => map(values, |x| ratio(1.0, x)),
            Self::Silu => map(values, |x| ratio(x, x)),
            Self::HardSwish => map(values, |x| x * clamp(x * (1.0 / 6.0) + 0.5, 0.0, 1.0)),
            Self::Gelu => map(values, |x| x * normal(x).0),
            Self::GeluTanh => map(values, |x| ratio(x, cubic(x).0)),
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
        match self {
            Self::Clamp { low, high } => {
                scale(
                    gradient,
                    at,
                    move |y| if (y > low) & (y < high) { 1.0 } else { 0.0 },
                );
            }
            Self::Sigmoid => scale(gradient, at, |y| y * (1.0 - y)),
            Self::Silu => scale(gradient, at, |x| gated_slope(x, (x, 1.0))),
            Self::HardSwish => scale(gradient, at, |x| {
                let inner = if x < 3.0 { x * (1.0 / 3.0) + 0.5 } else { 1.0 };
                if x > -3.0 { inner } else { 0.0 }
            }),
            Self::Gelu => scale(gradient, at, |x| {
                let (share, density) = normal(x);
                share + x * density
            }),
            Self::GeluTanh => scale(gradient, at, |x| gated_slope(x, cubic(x))),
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

/// 2ˣ within 3e-6 relative, for x held to ±80 so that later products stay normal numbers.
#[inline(always)]
pub(super) fn exp2(x: f32) -> f32 {
    // Adding 1.5·2²³ leaves the nearest integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = clamp(x, -80.0, 80.0);
    let shifted = x + ROUND;
    let r = x - (shifted - ROUND);
    let fraction =
        1.0 + r * (0.693_124_2 + r * (0.240_240_99 + r * (0.055_906_426 + r * 0.009_582_853)));
    f32::from_bits(fraction.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// `value · sigmoid(x)`.
#[inline(always)]
fn ratio(value: f32, x: f32) -> f32 {
    value / (1.0 + exp2(x * -LOG2_E))
}

/// The slope of `x · sigmoid(u)`, given `u` and its slope.
#[inline(always)]
fn gated_slope(x: f32, (u, slope): (f32, f32)) -> f32 {
    let gate = ratio(1.0, u);
    gate * (1.0 + x * slope * (1.0 - gate))
}

/// The argument of the sigmoid in GELU's tanh form, and its slope.
#[inline(always)]
fn cubic(x: f32) -> (f32, f32) {
    const LINEAR: f32 = 2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    const CUBIC: f32 = LINEAR * 0.044_715;
    (x * (LINEAR + CUBIC * x * x), LINEAR + 3.0 * CUBIC * x * x)
}

/// The standard normal distribution function and density (Abramowitz and Stegun, 26.2.17).
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let density = exp2(x * x * (-0.5 * LOG2_E)) * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let series =
        0.319_381_54 + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5)));
    let tail = density * t * series;
    (if x < 0.0 { tail } else { 1.0 - tail }, density)
}
