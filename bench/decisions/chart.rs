//! Small line and scatter charts as SVG.

use std::path::Path;

use driftloupe::stats::line::fit;

use crate::mean;
use crate::support::Result;

/// Okabe and Ito's, which readers with colour blindness can tell apart.
const COLOURS: [&str; 8] = [
    "#d55e00", "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000", "#999",
];
const HEIGHT: f64 = 190.0;
/// Around each plot: left, top, right, bottom.
const MARGINS: [f64; 4] = [54.0, 28.0, 22.0, 44.0];
const LEGEND: f64 = 24.0;

pub struct Axis {
    title: String,
    /// Rising. The first and the last are the ends of the axis.
    ticks: Vec<(f64, String)>,
    scale: fn(f64) -> f64,
    mark: Option<f64>,
}

impl Axis {
    /// With round ticks that cover these values.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let bounds = |(least, most): (f64, f64), it: f64| (least.min(it), most.max(it));
        let (least, most) = values.into_iter().fold((f64::MAX, f64::MIN), bounds);
        let rough = (most - least) / 7.0;
        let power = 10f64.powf(rough.log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|it| it * power);
        let step = steps
            .into_iter()
            .find(|&it| it >= rough * 0.999)
            .unwrap_or(10.0 * power);
        let digits = (-step.log10().floor()).max(0.0) as usize;
        let places = (least / step + 1e-6).floor() as i32..=(most / step - 1e-6).ceil() as i32;
        let ticks = places
            .map(|it| f64::from(it) * step)
            .map(|it| (it, format!("{it:.digits$}")));
        Self::new(title, ticks, |it| it)
    }

    pub fn logarithmic(title: &str, ticks: &[usize]) -> Self {
        Self::new(
            title,
            ticks.iter().map(|&it| (it as f64, it.to_string())),
            f64::ln,
        )
    }

    /// At 0, 1 and so on.
    pub fn categories(names: &[&str]) -> Self {
        Self::new(
            "",
            (0..).map(f64::from).zip(names.iter().map(|&it| it.into())),
            |it| it,
        )
    }

    fn new(title: &str, ticks: impl Iterator<Item = (f64, String)>, scale: fn(f64) -> f64) -> Self {
        Self {
            title: title.into(),
            ticks: ticks.collect(),
            scale,
            mark: None,
        }
    }

    /// With a dashed line at this value.
    pub fn marked(self, value: f64) -> Self {
        let mark = Some(value);
        Self { mark, ..self }
    }

    /// From 0 at the first tick to 1 at the last.
    fn share(&self, value: f64) -> f64 {
        let [first, last] = [0, self.ticks.len() - 1].map(|it| (self.scale)(self.ticks[it].0));
        ((self.scale)(value) - first) / (last - first)
    }
}

pub struct Series {
    /// A scatter has none, and is drawn with its fitted line and that line's 95% band.
    name: Option<String>,
    pub points: Vec<(f64, f64)>,
}

impl Series {
    pub fn line(name: &str, points: Vec<(f64, f64)>) -> Self {
        let name = Some(name.into());
        Self { name, points }
    }

    pub fn scatter(points: Vec<(f64, f64)>) -> Self {
        Self { name: None, points }
    }

    /// The fitted line, moved by this many standard errors.
    fn fitted(&self, errors: f64) -> Vec<(f64, f64)> {
        let (intercept, slope) = fit(&self.points).unwrap_or_default();
        let (count, xs) = (self.points.len() as f64, || {
            self.points.iter().map(|it| it.0)
        });
        let residual = mean(
            self.points
                .iter()
                .map(|(x, y)| (y - intercept - slope * x).powi(2)),
        );
        let middle = mean(xs());
        let spread = mean(xs().map(|x| (x - middle).powi(2)));
        let (least, most) = (xs().fold(f64::MAX, f64::min), xs().fold(f64::MIN, f64::max));
        let along = (0..=10).map(|it| least + (most - least) * f64::from(it) / 10.0);
        let error =
            |x: f64| (residual / (count - 2.0) * (1.0 + (x - middle).powi(2) / spread)).sqrt();
        along
            .map(|x| (x, intercept + slope * x + errors * error(x)))
            .collect()
    }
}

pub struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

fn text(x: f64, y: f64, anchor: &str, style: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}"{style}>{words}</text>"#) + "\n"
}

impl Panel {
    fn draw(&self, width: f64) -> String {
        let place =
            |&(x, y): &(f64, f64)| (width * self.x.share(x), HEIGHT * (1.0 - self.y.share(y)));
        let path = |points: &[(f64, f64)], each: &str| {
            let places = points
                .iter()
                .map(place)
                .map(|(x, y)| format!("{x:.1} {y:.1}"));
            places.collect::<Vec<_>>().join(each)
        };
        let level = |value: f64, style: &str| {
            format!(
                r#"<path d="M0 {:.1}h{width}" {style}/>"#,
                HEIGHT * (1.0 - self.y.share(value))
            )
        };
        let mut svg = text(0.0, -12.0, "start", r#" font-weight="bold""#, &self.title)
            + &text(width / 2.0, HEIGHT + 34.0, "middle", "", &self.x.title)
            + &text(
                -HEIGHT / 2.0,
                -38.0,
                "middle",
                r#" transform="rotate(-90)""#,
                &self.y.title,
            );
        for (value, label) in &self.y.ticks {
            svg += &level(*value, r##"stroke="#e4e4e4""##);
            svg += &text(
                -6.0,
                HEIGHT * (1.0 - self.y.share(*value)) + 4.0,
                "end",
                "",
                label,
            );
        }
        for (value, label) in &self.x.ticks {
            svg += &text(
                width * self.x.share(*value),
                HEIGHT + 17.0,
                "middle",
                "",
                label,
            );
        }
        svg.extend(
            self.y
                .mark
                .map(|it| level(it, r##"stroke="#333" stroke-dasharray="4 3""##)),
        );
        // The first series is the one that matters most, so it lies on top.
        for (series, colour) in self.series.iter().zip(COLOURS).rev() {
            let stroke = |d: String, style: &str| {
                format!(
                    r#"<path d="M{d}" fill="none" stroke="{colour}" stroke-linecap="round" {style}/>"#
                ) + "\n"
            };
            let dots = path(&series.points, "h0M") + "h0";
            if series.name.is_some() {
                svg += &stroke(path(&series.points, " "), r#"stroke-width="1.8""#);
                svg += &stroke(dots, r#"stroke-width="5""#);
                continue;
            }
            let band = series
                .fitted(1.96)
                .into_iter()
                .chain(series.fitted(-1.96).into_iter().rev());
            let band = path(&band.collect::<Vec<_>>(), " ");
            svg += &stroke(dots, r#"stroke-width="4" opacity=".5""#);
            svg += &format!(
                r#"<path d="M{band}z" fill="{}" opacity=".25"/>"#,
                COLOURS[1]
            );
            let line = path(&series.fitted(0.0), " ");
            svg += &format!(
                r#"<path d="M{line}" fill="none" stroke="{}" stroke-width="1.8"/>"#,
                COLOURS[1]
            );
        }
        svg
    }
}

/// Panels that share the first one's legend.
pub struct Figure(pub Vec<Panel>);

impl Figure {
    pub fn write(&self, path: &Path) -> Result<()> {
        let [left, top, right, bottom] = MARGINS;
        let columns = if self.0.len() == 3 {
            3
        } else {
            self.0.len().min(2)
        };
        let width = [560.0, 780.0, 840.0][columns - 1];
        let (across, down) = (width / columns as f64, top + HEIGHT + bottom);
        let (mut body, mut x) = (String::new(), left);
        let names = self.0[0].series.iter().filter_map(|it| it.name.as_ref());
        for (name, colour) in names.zip(COLOURS) {
            body += &format!(r#"<path d="M{x} 15h14" stroke="{colour}" stroke-width="4"/>"#);
            body += &text(x + 18.0, 19.0, "start", "", name);
            x += 38.0 + 7.0 * name.len() as f64;
        }
        let legend = if body.is_empty() { 0.0 } else { LEGEND };
        for (i, panel) in self.0.iter().enumerate() {
            let x = left + across * (i % columns) as f64;
            let y = legend + top + down * (i / columns) as f64;
            let panel = panel.draw(across - left - right);
            body += &format!("<g transform=\"translate({x} {y})\">\n{panel}</g>\n");
        }
        let height = legend + down * self.0.len().div_ceil(columns) as f64;
        let svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
{body}</svg>
"##
        );
        path.parent().map(std::fs::create_dir_all).transpose()?;
        Ok(std::fs::write(path, svg)?)
    }
}
