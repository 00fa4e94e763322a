//! Numbers and lists as a reader sees them. Every figure of every interface is rounded here.

/// A number to three significant digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-4..1e6).contains(&size) => format!("{value:.1e}"),
        // 0.9996 is rounded to a number with one digit more.
        size => format!(
            "{value:.0$}",
            (2.0 - (size * 1.0005).log10().floor()).max(0.0) as usize
        ),
    }
}

/// A share, with a decimal only where it would otherwise read as none or as all.
pub fn percent(share: f64) -> String {
    let near = |distance: f64| (0.0005..0.0095).contains(&distance);
    let decimals = usize::from(near(share.abs()) || share >= 0.995 && near(1.0 - share));
    format!("{:.decimals$}%", 100.0 * share)
}

/// Two numbers with the fewest decimals, from `least`, at which they differ.
fn apart(pair: [f64; 2], least: usize) -> [String; 2] {
    let written = |decimals: usize| pair.map(|value| format!("{value:.decimals$}"));
    let differ = |texts: &[String; 2]| texts[0].parse::<f64>() != texts[1].parse::<f64>();
    (least..least + 12)
        .map(written)
        .find(differ)
        .unwrap_or_else(|| written(least))
}

/// Two [`figure`]s that show a change, with as many more digits as that takes.
pub fn figures(pair: [f64; 2]) -> [String; 2] {
    let short = pair.map(figure);
    if short[0].parse::<f64>() != short[1].parse::<f64>() {
        short
    } else {
        apart(pair, 0)
    }
}

/// The same for whole numbers.
pub fn wholes(pair: [f64; 2]) -> [String; 2] {
    apart(pair, 0)
}

/// The same for shares.
pub fn percents(pair: [f64; 2]) -> [String; 2] {
    let short = pair.map(percent);
    match short[0] == short[1] {
        true => apart(pair.map(|share| 100.0 * share), 0).map(|number| number + "%"),
        false => short,
    }
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 {
        format!("{p:.1e}")
    } else {
        format!("{p:.3}")
    }
}

/// The drift index, whose noise lies in its third decimal.
pub fn thousandths(value: f64) -> String {
    format!("{value:.3}")
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn joined<T: ToString>(values: &[T], separator: &str) -> String {
    let words: Vec<String> = values.iter().map(T::to_string).collect();
    words.join(separator)
}

/// A shape as `3×224×224`.
pub fn spell(shape: &[usize]) -> String {
    joined(shape, "×")
}

/// Names for a message, cut short where there are many.
pub fn listed(names: &[String]) -> String {
    match names.split_at_checked(12) {
        Some((first, rest)) if !rest.is_empty() => {
            format!("{} and {} more", first.join(", "), rest.len())
        }
        _ => names.join(", "),
    }
}

/// A model's answer, as in `coat, 93% sure`.
pub fn sure(answer: &str, confidence: Option<f64>) -> String {
    confidence.map_or(answer.into(), |share| {
        format!("{answer}, {} sure", percent(share))
    })
}

/// A sentence as the rest of another.
pub fn continued(sentence: &str) -> String {
    let mut letters = sentence.chars();
    let first = letters.next().into_iter().flat_map(char::to_lowercase);
    first.chain(letters).collect()
}

/// Text that stays text in HTML and SVG.
pub fn escape(text: &str) -> String {
    let entities = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("'", "&#39;"),
    ];
    (entities.iter()).fold(text.into(), |text, (sign, entity)| {
        text.replace(sign, entity)
    })
}

/// Words as the start of a line.
pub fn capital(words: &str) -> String {
    let mut letters = words.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}
