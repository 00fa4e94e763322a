//! What the text in a table's cell stands for.

use super::time::When;
use crate::files::composed;

/// The ways in which spreadsheets and libraries write "no value" among numbers.
pub(super) fn missing(cell: &str) -> bool {
    let words = ["", "-", "?", "na", "n/a", "nan", "null", "none"];
    cell.starts_with('#') || words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

pub(super) fn flag(cell: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&is| cell.eq_ignore_ascii_case(if is { "true" } else { "false" }))
}

/// Written like a number in any locale, as `1.5`, `1 200,50`, `(3)` and `True` are.
pub(super) fn numeric(cell: &str) -> bool {
    let sign = |c: char| c.is_whitespace() || "+-−.,'()%eE".contains(c);
    let date = cell.matches('-').count() > 1 && !cell.contains(['e', 'E'])
        || cell.matches('.').count() > 1 && When::spelt(cell).is_some();
    flag(cell).is_some()
        || !cell.starts_with(['e', 'E'])
            && !date
            && cell.chars().any(char::is_numeric)
            && cell.chars().all(|c| c.is_numeric() || sign(c))
}

pub(super) fn number(cell: &str, decimal_comma: bool) -> Option<f32> {
    if let Some(size) = cell
        .strip_prefix('−')
        .filter(|rest| rest.starts_with(char::is_numeric))
    {
        return number(size, decimal_comma).map(|value| -value);
    }
    let value = match decimal_comma {
        true if cell.contains('.') => return None,
        true => cell.replace(',', ".").parse(),
        false => cell.parse(),
    };
    value
        .ok()
        .filter(|value: &f32| value.is_finite())
        .or_else(|| flag(cell).map(f32::from))
}

/// A list of numbers, as JSON and NumPy print one.
pub(super) fn vector(cell: &str) -> Option<Vec<f32>> {
    let items = cell
        .strip_prefix('[')?
        .strip_suffix(']')?
        .split([',', ' ', '\n']);
    items
        .filter(|item| !item.is_empty())
        .map(|item| item.parse().ok())
        .collect()
}

/// Makes one class of ` 1`, `1.0`, `1.000e+00` and `1`.
pub fn tidy(label: &str) -> Option<String> {
    let label = label.trim();
    // 007 and 12e3 may be codes.
    let number = (label.parse::<f64>().ok()).filter(|_| label.contains(['.', '+']));
    let whole = number.filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
    // "none" and "NA" can name a class, and "nan" hardly.
    let absent = matches!(label, "" | "nan" | "NaN" | "null" | "n/a");
    (!absent).then(|| whole.map_or_else(|| composed(label), |number| number.to_string()))
}
