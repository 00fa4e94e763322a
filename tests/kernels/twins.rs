//! Each kernel against a naive twin, on shapes drawn from a seed. The same checks run natively and,
//! through `wasm.rs`, in WebAssembly.

use driftloupe::kernels::{
    self, Activation, Affine, Arithmetic, Convolution, Finish, Resampling, Span, Sums, Window,
};
use ndarray::{Array2, Array5, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const CHECKS: [fn(u64); 8] = [
    narrow_products,
    broadcasting,
    convolution,
    pooling,
    products,
    activations,
    rows,
    resampling,
];

struct Draw(ChaCha8Rng);

impl Draw {
    fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn within(&mut self, low: u32, high: u32) -> usize {
        self.0.random_range(low..=high) as usize
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.within(0, choices.len() as u32 - 1)]
    }

    fn floats(&mut self, len: usize) -> Vec<f32> {
        (0..len).map(|_| self.0.random_range(-1.0..1.0)).collect()
    }

    /// `plain` gives the 3-tap, unit-stride window that Winograd takes.
    fn span(&mut self, plain: bool) -> Span {
        let (taps, stride, dilation) = if plain {
            (3, 1, 1)
        } else {
            (
                self.one_of(&[1, 1, 2, 3, 3, 5]),
                self.one_of(&[1, 1, 2, 3]),
                self.one_of(&[1, 1, 1, 2]),
            )
        };
        let reach = (taps - 1) * dilation + 1;
        let (pad, after) = (
            self.within(0, reach as u32 - 1),
            self.within(0, reach as u32 - 1),
        );
        let input = reach + self.within(0, if plain { 22 } else { 9 });
        let output = (pad + input + after - reach) / stride + 1;
        Span {
            input,
            output,
            taps,
            stride,
            dilation,
            pad,
        }
    }
}

/// Every (output pixel, tap row, tap column, input pixel) that is not padding, in reading order.
fn contacts(Window { y, x }: Window) -> Vec<(usize, usize, usize, usize)> {
    let under = |span: Span, output: usize, tap: usize| {
        let at = (output * span.stride + tap * span.dilation) as isize - span.pad as isize;
        (0..span.input as isize)
            .contains(&at)
            .then_some(at as usize)
    };
    let all = ndarray::indices((y.output, x.output, y.taps, x.taps)).into_iter();
    all.filter_map(|(oy, ox, ty, tx)| {
        Some((
            oy * x.output + ox,
            ty,
            tx,
            under(y, oy, ty)? * x.input + under(x, ox, tx)?,
        ))
    })
    .collect()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let scale = expected
        .iter()
        .fold(1.0, |most: f64, value| most.max(value.abs()));
    for (at, (&found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (f64::from(found) - expected).abs() <= tolerance * scale,
            "{found} for {expected} at {at}"
        );
    }
}

const ACTIVATIONS: [Activation; 7] = [
    Activation::NONE,
    Activation::Clamp {
        low: 0.0,
        high: 0.5,
    },
    Activation::Sigmoid,
    Activation::Silu,
    Activation::HardSwish,
    Activation::Gelu,
    Activation::GeluTanh,
];

fn activated(activation: Activation, x: f64) -> f64 {
    let sigmoid = 1.0 / (1.0 + (-x).exp());
    match activation {
        Activation::Clamp { low, high } => x.clamp(low.into(), high.into()),
        Activation::Sigmoid => sigmoid,
        Activation::Silu => x * sigmoid,
        Activation::HardSwish => x * (x + 3.0).clamp(0.0, 6.0) / 6.0,
        Activation::Gelu => x * statrs::function::erf::erfc(-x / 2f64.sqrt()) / 2.0,
        Activation::GeluTanh => {
            x * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())
                / 2.0
        }
    }
}

pub fn convolution(seed: u64) {
    let draw = &mut Draw::new(seed);
    let plain = seed.is_multiple_of(3);
    let window = Window {
        y: draw.span(plain),
        x: draw.span(plain),
    };
    let (groups, outputs, inputs) = match draw.within(0, 4) {
        0 => (draw.within(2, 40), 1, 1),
        1 => (draw.within(2, 6), draw.within(1, 9), draw.within(1, 9)),
        2 if !plain => (1, draw.within(128, 150), draw.within(20, 45)),
        2 => (1, draw.within(40, 50), draw.within(40, 50)),
        _ => (1, draw.within(1, 70), draw.within(1, 19)),
    };
    let shape = (groups, outputs, inputs, window.y.taps, window.x.taps);
    let weights = Array5::from_shape_vec(
        shape,
        draw.floats(groups * outputs * inputs * shape.3 * shape.4),
    )
    .unwrap();
    let (adjoint, batch) = (draw.one_of(&[false, true]), draw.within(1, 2));
    let (near, far) = (
        window.inputs() * groups * inputs,
        window.outputs() * groups * outputs,
    );
    let (reads, writes, channels) = if adjoint {
        (far, near, groups * inputs)
    } else {
        (near, far, groups * outputs)
    };
    let cut = draw.one_of(&[-1.0, 0.0, 0.8]);
    let input: Vec<f32> = draw
        .floats(batch * reads)
        .into_iter()
        .map(|x| if x < cut { 0.0 } else { x })
        .collect();

    let mut raw = vec![0.0; batch * writes];
    for (made, ty, tx, read) in contacts(window) {
        for (image, group, o, i) in ndarray::indices((batch, groups, outputs, inputs)) {
            let (near, far) = (
                (read * groups + group) * inputs + i,
                (made * groups + group) * outputs + o,
            );
            let (from, to) = if adjoint { (far, near) } else { (near, far) };
            raw[image * writes + to] +=
                f64::from(weights[[group, o, i, ty, tx]] * input[image * reads + from]);
        }
    }

    let affine = Affine {
        scale: draw.floats(channels),
        offset: draw.floats(channels),
    };
    let residual = draw.one_of(&[false, true]).then(|| draw.floats(raw.len()));
    let (activation, mut sums, mut found) = (
        draw.one_of(&ACTIVATIONS),
        Sums::new(channels),
        vec![f32::NAN; raw.len()],
    );
    let measured = draw.one_of(&[false, true]);
    let mut finish = Finish {
        affine: &affine,
        residual: residual.as_deref(),
        activation,
        sums: measured.then_some(&mut sums),
    };
    let pack = if adjoint {
        Convolution::adjoint
    } else {
        Convolution::new
    };
    let mut kernel = pack(weights.view(), window);
    let narrow = draw.one_of(&[false, true]) && kernel.narrow(None);
    let largest = raw.iter().fold(1.0, |most, x: &f64| x.abs().max(most));
    let tolerance = if narrow { 3e-3 * largest } else { 1e-4 };
    kernel.run(&input, &mut found, &mut finish);

    let expected = raw.iter().enumerate().map(|(at, x)| {
        let rest =
            affine.offset[at % channels] + residual.as_ref().map_or(0.0, |residual| residual[at]);
        activated(
            activation,
            x * f64::from(affine.scale[at % channels]) + f64::from(rest),
        )
    });
    assert_close(&found, &expected.collect::<Vec<_>>(), tolerance);
    let raw = Array2::from_shape_vec((raw.len() / channels, channels), raw).unwrap();
    for ((mean, variance), column) in sums.moments().zip(raw.columns()).filter(|_| measured) {
        assert_close(
            &[mean as f32, variance as f32],
            &[column.mean().unwrap(), column.var(0.0)],
            tolerance.min(2e-3),
        );
    }
}

pub fn pooling(seed: u64) {
    let draw = &mut Draw::new(seed);
    let (window, channels) = (
        Window {
            y: draw.span(false),
            x: draw.span(false),
        },
        draw.within(1, 40),
    );
    // Few distinct values, so that maxima tie.
    let input: Vec<f32> = draw
        .floats(window.inputs() * channels)
        .iter()
        .map(|x| (x * 3.0).round())
        .collect();
    let gradient = draw.floats(window.outputs() * channels);
    let mut winners: Vec<Option<usize>> = vec![None; gradient.len()];
    for (made, _, _, read) in contacts(window) {
        for channel in 0..channels {
            let (winner, at) = (
                &mut winners[made * channels + channel],
                read * channels + channel,
            );
            if winner.is_none_or(|best| input[at] > input[best]) {
                *winner = Some(at);
            }
        }
    }
    let (mut output, mut back) = (vec![f32::NAN; gradient.len()], vec![f32::NAN; input.len()]);
    kernels::max_pool(&window, channels, &input, &mut output);
    kernels::max_pool_gradient(&window, channels, [&input, &output, &gradient], &mut back);
    let mut expected = vec![0.0; input.len()];
    for ((winner, found), gradient) in winners.iter().zip(output).zip(gradient) {
        assert_eq!(found, winner.map_or(f32::NEG_INFINITY, |at| input[at]));
        winner
            .iter()
            .for_each(|&at| expected[at] += f64::from(gradient));
    }
    assert_close(&back, &expected, 1e-6);
}

pub fn products(seed: u64) {
    let draw = &mut Draw::new(seed);
    let (m, k, n) = (
        draw.within(0, 90),
        draw.one_of(&[0, 1, 7, 33, 530]),
        draw.within(0, 70),
    );
    let a = Array2::from_shape_vec((k, m), draw.floats(m * k))
        .unwrap()
        .reversed_axes();
    let b = Array2::from_shape_vec((k, 2 * n), draw.floats(2 * k * n)).unwrap();
    let b = b.slice(s![.., ..;-2]);
    for (found, right) in [
        (kernels::matmul(a.view(), b), b),
        (kernels::gram(a.view()), a.t()),
    ] {
        let entry = |(i, j): (usize, usize)| {
            a.row(i)
                .iter()
                .zip(right.column(j))
                .map(|(x, y)| f64::from(x * y))
                .sum()
        };
        let expected: Vec<f64> = ndarray::indices((m, right.ncols()))
            .into_iter()
            .map(entry)
            .collect();
        assert_close(found.as_slice().unwrap(), &expected, 1e-5);
    }
}

/// Rows of any size, with outliers, with zeros, or along a column, where a sum is at its largest.
pub fn narrow_products(seed: u64) {
    let draw = &mut Draw::new(seed);
    let (m, k, n) = (
        draw.within(1, 30),
        draw.one_of(&[47, 64, 256, 531]),
        draw.one_of(&[64, 77, 130]),
    );
    let mut weights = Array5::from_shape_vec((1, n, k, 1, 1), draw.floats(n * k)).unwrap();
    weights.slice_mut(s![0, 1, .., 0, 0]).fill(0.0);
    weights[[0, 2, 3, 0, 0]] = 1e4;
    let weights = weights * draw.one_of(&[1e-6, 1.0, 1e4]);
    let columns = weights.slice(s![0, .., .., 0, 0]).mapv(f64::from);
    let cut = draw.one_of(&[-1.0, 0.9]);
    let mut input = Array2::from_shape_vec((m, k), draw.floats(m * k)).unwrap();
    for mut row in input.rows_mut() {
        row.mapv_inplace(|x| if x < cut { 0.0 } else { x });
        match draw.within(0, 5) {
            0 => row.assign(&weights.slice(s![0, 0, .., 0, 0])),
            1 => row[draw.within(0, 46)] = -1e5,
            2 => row.fill(0.0),
            _ => row *= draw.one_of(&[1e-8, 1.0, 1e8]),
        }
    }
    let mut kernel = Convolution::new(weights.view(), Window::pointwise(1));
    let narrow = kernel.narrow(None);
    assert_eq!(
        narrow,
        cfg!(any(target_arch = "wasm32", target_arch = "x86_64"))
    );
    let multiply = |input: &Array2<f32>| {
        let (mut found, identity) = (vec![f32::NAN; m * n], Affine::identity(n));
        let finish = &mut Finish::plain(&identity);
        kernel.run(input.as_slice().unwrap(), &mut found, finish);
        Array2::from_shape_vec((m, n), found).unwrap()
    };
    for ((i, j), &found) in multiply(&input).indexed_iter() {
        let (row, column) = (input.row(i).mapv(f64::from), columns.row(j));
        let lengths = (row.dot(&row) * column.dot(&column)).sqrt();
        assert!((f64::from(found) - row.dot(&column)).abs() <= 2e-4 * lengths);
    }
    input[[0, k - 1]] = f32::NAN;
    assert!(multiply(&input)[[0, 0]].is_nan());
}

pub fn activations(seed: u64) {
    let draw = &mut Draw::new(seed);
    let (activation, reach, len) = (
        draw.one_of(&ACTIVATIONS),
        draw.one_of(&[1.0, 6.0, 200.0]),
        draw.within(1, 70),
    );
    let input: Vec<f32> = draw.floats(len).iter().map(|x| x * reach).collect();
    let (mut output, mut slopes) = (input.clone(), vec![1.0; len]);
    activation.apply(&mut output);
    activation.chain(
        &mut slopes,
        if activation.slope_from_output() {
            &output
        } else {
            &input
        },
    );
    for ((x, y), slope) in input.into_iter().map(f64::from).zip(output).zip(slopes) {
        assert_close(&[y], &[activated(activation, x)], 1e-5);
        assert_close(
            &[slope],
            &[(activated(activation, x + 1e-7) - activated(activation, x - 1e-7)) / 2e-7],
            1e-4,
        );
    }
    let mut unknown = [f32::NAN];
    activation.apply(&mut unknown);
    assert!(unknown[0].is_nan() || activation == Activation::Sigmoid);
}

pub fn rows(seed: u64) {
    let draw = &mut Draw::new(seed);
    let width = draw.within(1, 70);
    let input: Vec<f32> = draw
        .floats(3 * width)
        .iter()
        .map(|x| 30.0 + 9.0 * x)
        .collect();
    let (mut normal, mut soft) = (input.clone(), input.clone());
    kernels::normalise_rows(&mut normal, width, 1e-3);
    kernels::softmax_rows(&mut soft, width);
    for ((row, normal), soft) in input
        .chunks(width)
        .zip(normal.chunks(width))
        .zip(soft.chunks(width))
    {
        let row = ndarray::Array1::from_iter(row.iter().copied().map(f64::from));
        assert_close(
            normal,
            &((&row - row.mean().unwrap()) / (row.var(0.0) + 1e-3).sqrt()).to_vec(),
            1e-4,
        );
        assert_close(soft, &(row.exp() / row.exp().sum()).to_vec(), 1e-5);
    }
}

pub fn resampling(seed: u64) {
    let draw = &mut Draw::new(seed);
    let (from, to, inner) = (draw.within(1, 9), draw.within(1, 9), draw.within(1, 20));
    let matrix = Array2::from_shape_vec((to, from), draw.floats(to * from)).unwrap();
    let map = Resampling::new(
        from,
        matrix
            .outer_iter()
            .map(|row| row.iter().copied().enumerate().collect())
            .collect(),
    );
    for (map, matrix) in [(map.adjoint(), matrix.t()), (map, matrix.view())] {
        let input =
            Array2::from_shape_vec((matrix.ncols(), inner), draw.floats(matrix.ncols() * inner))
                .unwrap();
        let mut found = vec![f32::NAN; matrix.nrows() * inner];
        map.apply(inner, input.as_slice().unwrap(), &mut found);
        assert_close(
            &found,
            &matrix
                .dot(&input)
                .iter()
                .copied()
                .map(f64::from)
                .collect::<Vec<_>>(),
            1e-5,
        );
    }
}

pub fn broadcasting(seed: u64) {
    let draw = &mut Draw::new(seed);
    let shape: Vec<usize> = (0..draw.within(0, 4))
        .map(|_| draw.one_of(&[1, 2, 3, 19]))
        .collect();
    let mut tensor = |whole: bool| {
        let own: Vec<usize> = shape
            .iter()
            .map(|&size| if whole { size } else { draw.one_of(&[1, size]) })
            .collect();
        ndarray::ArrayD::from_shape_vec(&*own, draw.floats(own.iter().product())).unwrap()
    };
    let (left, right, condition) = (tensor(true), tensor(false), tensor(false).mapv(|x| x > 0.0));
    let operand = (right.as_slice().unwrap(), right.shape());
    let expected = [
        (Arithmetic::Copy, &left * 0.0 + &right),
        (Arithmetic::Add, &left + &right),
        (Arithmetic::Subtract, &left - &right),
        (Arithmetic::Multiply, &left * &right),
        (Arithmetic::Divide, &left / &right),
    ];
    for (arithmetic, expected) in expected {
        let mut found = left.clone();
        arithmetic.apply(found.as_slice_mut().unwrap(), &shape, operand);
        assert_eq!(found, expected);
    }
    let mut found = left.clone();
    kernels::replace_where(
        found.as_slice_mut().unwrap(),
        &shape,
        (condition.as_slice().unwrap(), condition.shape()),
        true,
        operand,
    );
    let all = ndarray::Zip::from(&left)
        .and_broadcast(&right)
        .and_broadcast(&condition);
    assert_eq!(
        found,
        all.map_collect(|&left, &right, &holds| if holds { right } else { left })
    );
}
