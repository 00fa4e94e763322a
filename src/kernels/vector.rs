//! A vector of `f32` with operators, and the choice of instruction set.

use std::ops::{Add, Mul, Sub};

use bytemuck::cast;
use pulp::{Simd, WithSimd};

/// Runs a kernel with the best instructions that this processor has.
///
/// Never inlined: browsers allocate registers well only in small functions.
#[inline(never)]
pub fn dispatch<K: WithSimd>(kernel: K) -> K::Output {
    #[cfg(target_arch = "wasm32")]
    return Simd::vectorize(
        pulp::wasm::Simd128::try_new().expect("the engine is built with simd128"),
        kernel,
    );
    #[cfg(not(target_arch = "wasm32"))]
    pulp::Arch::new().dispatch(kernel)
}

/// Compiles plain loops for those instructions. The closure must be `#[inline(always)]`.
pub fn vectorised<T>(loops: impl FnOnce() -> T) -> T {
    dispatch(loops)
}

/// Adding 1.5·2²³ to a float leaves the nearest integer in its low bits.
pub const ROUND: f32 = 12_582_912.0;

/// Hides a constant from the compiler in WebAssembly. Browsers build a known vector anew at each use,
/// even in a loop, which takes as long as the arithmetic.
#[inline(always)]
pub fn opaque<T>(constant: T) -> T {
    if cfg!(target_arch = "wasm32") {
        std::hint::black_box(constant)
    } else {
        constant
    }
}

/// The number of floats in a vector, and of vectors in a row of the matmul tile.
pub fn geometry() -> (usize, usize) {
    struct Query;
    impl WithSimd for Query {
        type Output = (usize, usize);
        fn with_simd<S: Simd>(self, _: S) -> Self::Output {
            (V::<S>::LANES, V::<S>::TILE.1)
        }
    }
    dispatch(Query)
}

#[derive(Clone, Copy)]
pub struct V<S: Simd>(S, S::f32s);

impl<S: Simd> V<S> {
    pub const LANES: usize = S::F32_LANES;

    /// Rows and vectors of the largest matmul tile that stays in registers. Browsers on x86 have
    /// 16 of them, reserve some, and need temporaries since they may not fuse multiply and add.
    pub const TILE: (usize, usize) = if cfg!(target_arch = "wasm32") {
        (4, 2)
    } else if S::REGISTER_COUNT >= 32 {
        (6, 4)
    } else {
        (6, 2)
    };

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(simd, simd.splat_f32s(value))
    }

    /// # Safety
    /// `from` is readable for `count` floats, and `count` is at most [`Self::LANES`].
    #[inline(always)]
    pub unsafe fn load(simd: S, from: *const f32, count: usize) -> Self {
        unsafe {
            if count == Self::LANES {
                Self(simd, from.cast::<S::f32s>().read_unaligned())
            } else {
                let part = std::slice::from_raw_parts(from, count);
                Self(simd, simd.partial_load_f32s(part))
            }
        }
    }

    /// One float in every lane, read in program order: loads that the compiler hoists make a browser
    /// spill the accumulators. Whole vectors must not be read so, or they are read in halves.
    ///
    /// # Safety
    /// `from` is readable.
    #[inline(always)]
    pub unsafe fn broadcast_in_order(simd: S, from: *const f32) -> Self {
        Self::splat(simd, unsafe { from.read_volatile() })
    }

    /// # Safety
    /// `to` is writable for `count` floats, and `count` is at most [`Self::LANES`].
    #[inline(always)]
    pub unsafe fn store(self, to: *mut f32, count: usize) {
        unsafe {
            if count == Self::LANES {
                to.cast::<S::f32s>().write_unaligned(self.1);
            } else {
                let part = std::slice::from_raw_parts_mut(to, count);
                self.0.partial_store_f32s(part, self.1);
            }
        }
    }

    /// `self * factor + addend`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, addend.1))
    }

    /// One step of a product. If `NARROW`, each lane holds two 16-bit numbers, and `sum` one of 32.
    #[inline(always)]
    pub fn step<const NARROW: bool>(self, weight: Self, sum: Self) -> Self {
        if !NARROW {
            return self.mul_add(weight, sum);
        }
        let (a, b) = (self.1, weight.1);
        #[cfg(target_arch = "wasm32")]
        let dots = cast(std::arch::wasm32::i32x4_dot_i16x8(cast(a), cast(b)));
        #[cfg(not(target_arch = "wasm32"))]
        let dots: S::i32s = match Self::LANES {
            // SAFETY: `dispatch` gives so many lanes only where there is AVX2, or AVX-512 BW.
            #[cfg(target_arch = "x86_64")]
            8 => cast(unsafe { std::arch::x86_64::_mm256_madd_epi16(cast(a), cast(b)) }),
            #[cfg(target_arch = "x86_64")]
            16 => cast(unsafe { std::arch::x86_64::_mm512_madd_epi16(cast(a), cast(b)) }),
            _ => {
                let (mut dots, other): ([S::i32s; 1], _) = ([cast(a)], [b]);
                let lanes = bytemuck::cast_slice_mut::<_, i32>(&mut dots).iter_mut();
                for (a, &b) in lanes.zip(bytemuck::cast_slice::<_, i32>(&other)) {
                    let low = i32::from(*a as i16) * i32::from(b as i16);
                    *a = low.wrapping_add((*a >> 16) * (b >> 16));
                }
                dots[0]
            }
        };
        Self(self.0, cast(self.0.add_i32s(dots, cast(sum.1))))
    }

    /// Lanes that hold whole numbers of 32 bits, as floats.
    #[inline(always)]
    pub fn counted(self) -> Self {
        // Left to vectorise this for WebAssembly, LLVM can fail to compile it.
        #[cfg(target_arch = "wasm32")]
        return Self(
            self.0,
            cast(std::arch::wasm32::f32x4_convert_i32x4(cast(self.1))),
        );
        #[cfg(not(target_arch = "wasm32"))]
        self.each(|lane| lane.to_bits().cast_signed() as f32)
    }

    /// The first vector of `from`.
    #[inline(always)]
    pub fn read(simd: S, from: &[f32]) -> Self {
        // SAFETY: the slice has that many.
        unsafe { Self::load(simd, from[..Self::LANES].as_ptr(), Self::LANES) }
    }

    #[inline(always)]
    pub fn write(self, to: &mut [f32]) {
        // SAFETY: the slice has that many.
        unsafe { self.store(to[..Self::LANES].as_mut_ptr(), Self::LANES) }
    }

    /// A function of each lane, for the compiler to vectorise.
    #[inline(always)]
    pub fn each(self, function: impl Fn(f32) -> f32) -> Self {
        self.with(self, |lane, _| function(lane))
    }

    /// The same for the lanes of two vectors.
    #[inline(always)]
    pub fn with(self, other: Self, function: impl Fn(f32, f32) -> f32) -> Self {
        let (mut ours, theirs) = ([self.1], [other.1]);
        let lanes = bytemuck::cast_slice_mut::<_, f32>(&mut ours).iter_mut();
        for (lane, &other) in lanes.zip(bytemuck::cast_slice::<_, f32>(&theirs)) {
            *lane = function(*lane, other);
        }
        Self(self.0, ours[0])
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.0.reduce_sum_f32s(self.1)
    }

    #[inline(always)]
    pub fn times(self, factor: f32) -> Self {
        self * Self::splat(self.0, factor)
    }

    #[inline(always)]
    pub fn times_plus(self, factor: f32, addend: Self) -> Self {
        self.mul_add(Self::splat(self.0, factor), addend)
    }

    /// WebAssembly's own maximum takes eight instructions on x86; its pseudo-maximum takes one.
    #[inline(always)]
    pub fn at_least(self, floor: Self) -> Self {
        #[cfg(target_arch = "wasm32")]
        let value = pulp::cast(std::arch::wasm32::f32x4_pmax(
            pulp::cast(self.1),
            pulp::cast(floor.1),
        ));
        #[cfg(not(target_arch = "wasm32"))]
        let value = self.0.max_f32s(floor.1, self.1);
        Self(self.0, value)
    }

    #[inline(always)]
    pub fn at_most(self, ceiling: Self) -> Self {
        #[cfg(target_arch = "wasm32")]
        let value = pulp::cast(std::arch::wasm32::f32x4_pmin(
            pulp::cast(self.1),
            pulp::cast(ceiling.1),
        ));
        #[cfg(not(target_arch = "wasm32"))]
        let value = self.0.min_f32s(ceiling.1, self.1);
        Self(self.0, value)
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for V<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    };
}
operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);

/// Calls `body(start, count)` for each vector of `0..len`. Only the last `count` can be short, and
/// the others are a constant once this is inlined.
#[inline(always)]
pub fn each_vector<S: Simd>(len: usize, mut body: impl FnMut(usize, usize)) {
    let mut start = 0;
    while start + V::<S>::LANES <= len {
        body(start, V::<S>::LANES);
        start += V::<S>::LANES;
    }
    if start < len {
        body(start, len - start);
    }
}
