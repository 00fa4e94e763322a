use driftloupe::kernels::{Affine, Convolution, Finish, Span, Sums, Window};
use ndarray::Array5;
use proptest::prelude::*;

#[path = "../../kernels/twins.rs"]
mod twins;

proptest! {
    #![proptest_config(crate::seeded(256, 1))]

    #[test]
    fn kernels_equal_their_naive_twins(seed: u64) {
        for check in twins::CHECKS {
            check(seed);
        }
    }

    /// Windows and lengths that need not agree. The floats around the output show a stray write.
    #[test]
    fn a_convolution_refuses_or_stays_in_bounds(
        sizes in prop::array::uniform12(0usize..5),
        (groups, outputs, inputs) in (1usize..4, 1usize..10, 1usize..10),
        (adjoint, extra) in (any::<bool>(), 0usize..3),
    ) {
        let span = |s: &[usize]| Span { input: 3 * s[0] + 1, output: 3 * s[1] + 1, taps: s[2].max(1), stride: s[3], dilation: s[4].max(1), pad: s[5] };
        let window = Window { y: span(&sizes[..6]), x: span(&sizes[6..]) };
        let weights = Array5::ones((groups, outputs, inputs, window.y.taps, window.x.taps));
        let (near, far) = ((window.inputs(), groups * inputs), (window.outputs(), groups * outputs));
        let (from, to) = if adjoint { (far, near) } else { (near, far) };
        let len = to.0 * to.1 + extra / 2;
        let mut guarded = vec![-1.0; len + 128];
        let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let pack = if adjoint { Convolution::adjoint } else { Convolution::new };
            pack(weights.view(), window).run(&vec![1.0; from.0 * from.1], &mut guarded[64..64 + len], &mut Finish::plain(&Affine::identity(to.1)));
        }));
        prop_assert_eq!(ran.is_ok(), extra < 2 && window.y.stride > 0 && window.x.stride > 0);
        prop_assert!(guarded[..64].iter().chain(&guarded[64 + len..]).all(|&value| value == -1.0));
    }
}

#[test]
fn the_variance_of_a_nearly_constant_channel_survives() {
    let mut values: Vec<f32> = (0..50_000)
        .map(|at| 100.0 + (at % 2) as f32 / 128.0)
        .collect();
    let mut sums = Sums::new(1);
    Finish {
        sums: Some(&mut sums),
        ..Finish::plain(&Affine::identity(1))
    }
    .apply(0, &mut values);
    let (_, variance) = sums.moments().next().unwrap();
    assert!((variance * 256f64.powi(2) - 1.0).abs() < 1e-4, "{variance}");
}

#[test]
fn a_layer_stays_in_floats_where_16_bits_would_drown_its_signal() {
    let wave = |at: usize| (at as f32).powi(2).sin();
    let weights = Array5::from_shape_fn((1, 64, 64, 1, 1), |(_, o, i, ..)| wave(64 * o + i));
    let narrows = |level: f32, rows: usize| {
        let input = Vec::from_iter((0..64 * rows).map(|at| level + wave(at + 7)));
        Convolution::new(weights.view(), Window::pointwise(1)).narrow(Some(&input))
    };
    assert_eq!(narrows(0.0, 40), cfg!(target_arch = "x86_64"));
    assert!(!narrows(1_000.0, 40), "the rows differ by a thousandth");
    assert!(!narrows(0.0, 1), "one row shows no deviation");
}
