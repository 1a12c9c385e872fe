//! A document as one offline page. Rows travel as JSON, so that a table of 100,000 calls opens at once.

use super::part::{Cell, Part, Table};
use crate::text::{markup, shortened};
use serde_json::{Value, json};

const LONGEST_CELL: usize = 300;

pub fn page(title: &str, parts: &[Part]) -> String {
    let (mut body, mut contents) = (String::new(), String::new());
    for (index, part) in parts.iter().enumerate() {
        body += &match part {
            Part::Heading(text) => {
                contents += &format!("<a href=\"#part-{index}\">{}</a> ", markup(&shortened(text, 40)));
                format!("<h2 id=\"part-{index}\">{}</h2>", markup(text))
            }
            Part::Paragraph(text) => format!("<p>{}</p>", markup(text)),
            Part::List(items) => {
                format!("<ul>{}</ul>", items.iter().map(|i| format!("<li>{}</li>", markup(i))).collect::<String>())
            }
            Part::Table(table) => section(table),
            Part::Picture(svg) => format!("<figure>{svg}</figure>"),
            Part::Links(links) => {
                let link = |(text, path): &(String, String)| {
                    let path = percent_encoding::utf8_percent_encode(path, NOT_IN_PATH);
                    format!("<a href=\"./{path}\">{}</a> ", markup(text))
                };
                format!("<nav>{}</nav>", links.iter().map(link).collect::<String>())
            }
        };
        body.push('\n');
    }
    let (title, style, script) = (markup(title), include_str!("page.css"), include_str!("page.js"));
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>\n\
             <nav>{contents}</nav>\n{body}<script>\n{script}</script>\n</body>\n</html>\n"
    )
}

const NOT_IN_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

fn section(table: &Table) -> String {
    let cell = |cell: &Cell| match cell {
        Cell::Number(shown, value) => json!([shown, value]),
        _ => Value::from(shortened(cell.shown(), LONGEST_CELL)),
    };
    let row = |row: &Vec<Cell>| row.iter().map(cell).collect::<Value>().to_string();
    // Without a `<`, no text can end the script element or open a comment in it.
    let rows = table.rows.iter().map(row).collect::<Vec<_>>().join(",\n").replace('<', "\\u003c");
    let header = |(index, name): (usize, &String)| {
        let class = if table.is_numeric(index) { " class=\"number\"" } else { "" };
        format!("<th{class}><button>{}</button></th>", markup(name))
    };
    let headers: String = table.columns.iter().enumerate().map(header).collect();
    format!(
        "<section class=\"table\"><input type=\"search\" placeholder=\"Search\" aria-label=\"Search this table\">\
             <div><table><thead><tr>{headers}</tr></thead><tbody></tbody></table></div>\
             <p><output></output> <button class=\"more\">Show more</button></p>\
             <noscript>This table needs JavaScript.</noscript>\
             <script type=\"application/json\">[{rows}]</script></section>"
    )
}
