//! Pieces of HTML. Text that passes through here stays text.

use crate::report::Grid;
use crate::words::escape;

pub(super) fn each<T>(
    items: impl IntoIterator<Item = T>,
    write: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(write).collect()
}

pub(super) fn list(items: String) -> String {
    if items.is_empty() {
        items
    } else {
        format!("<ul>{items}</ul>")
    }
}

pub(super) fn item(name: &str, text: &str) -> String {
    format!("<li><b>{}</b>: {}</li>", escape(name), escape(text))
}

/// Takes the full width. A table in it scrolls sideways on a phone.
pub(super) fn wide(content: &str) -> String {
    format!("<div class='wide' tabindex='0'>{content}</div>")
}

pub(super) fn table(grid: &Grid) -> String {
    let head = each(&grid.columns, |column| {
        format!("<th scope='col'>{}</th>", escape(&column.title))
    });
    let rows = each(&grid.rows, |row| {
        let cells = each(&grid.columns, |column| {
            format!("<td>{}</td>", escape(row.get(column.key)))
        });
        format!("<tr>{cells}</tr>")
    });
    wide(&format!(
        "<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"
    ))
}
