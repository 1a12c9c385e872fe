//! A document as one offline page of bounded size. Rows travel as JSON, so that a table of 100,000 calls opens at once.

use super::{
    part::{Cell, Figure, Part, Table, View},
    room::{self, Need, PAGE_BYTES},
};
use crate::text::{markup, number, shortened};
use rayon::prelude::*;
use serde::Serialize;
use std::borrow::Cow;

const LONGEST_CELL: usize = 300;
/// The bytes that are kept of each end of any text.
const END_BYTES: usize = 2000;
const LARGEST_PICTURE: usize = PAGE_BYTES / 4;
/// For a note on what was left out, or a heading's link.
const NOTE_BYTES: usize = 500;
const NOT_IN_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `text` without its middle if it is huge, in a time that does not grow with it.
pub fn clipped(text: &str) -> Cow<'_, str> {
    if text.len() <= END_BYTES * 2 {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(END_BYTES), text.ceil_char_boundary(text.len() - END_BYTES));
    format!("{}…{}", &text[..head], &text[tail..]).into()
}

/// `text` as a table shows it.
pub fn cell_text(text: &str) -> Cow<'_, str> {
    let is_plain = text.len() <= LONGEST_CELL && text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain { text.into() } else { shortened(&clipped(text), LONGEST_CELL).into() }
}

fn prose(text: &str) -> String {
    markup(&clipped(text))
}

/// Without a `<`, no text can end the script element or open a comment in it.
fn for_script(json: &str) -> String {
    json.replace('<', "\\u003c")
}

/// A part's markup. The page keeps as many of its first pieces as there is room for.
#[derive(Default)]
struct Block {
    open: String,
    pieces: Vec<String>,
    separator: &'static str,
    close: &'static str,
    /// What the pieces are, and how many the part has in all.
    noun: &'static str,
    count: usize,
}

impl Block {
    fn fixed(open: String) -> Self {
        Self { open, ..Self::default() }
    }

    fn with(self, noun: &'static str, pieces: impl ExactSizeIterator<Item = String>) -> Self {
        Self { noun, count: self.count + pieces.len(), pieces: room::first(pieces, PAGE_BYTES), ..self }
    }

    fn new(index: usize, part: &Part, whole: &str) -> Self {
        let around = |open: &str, separator, close| Self { separator, close, ..Self::fixed(open.into()) };
        match part {
            Part::Heading(text) => Self::fixed(format!("<h2 id=\"part-{index}\">{}</h2>", prose(text))),
            Part::Paragraph(text) => Self::fixed(format!("<p>{}</p>", prose(text))),
            Part::List(items) => around("<ul>", "", "</ul>").with("items", items.iter().map(item)),
            Part::Table(table) => {
                let row = |(at, cells): (usize, &Vec<Cell>)| row(cells, table.views.get(at).copied().flatten());
                Self { count: table.omitted, ..around(&section(table), ",\n", "]</script></section>") }
                    .with("rows", table.rows.iter().enumerate().map(row))
            }
            Part::Picture(svg) if svg.len() > LARGEST_PICTURE => Self::fixed(left_out("a picture", whole)),
            Part::Picture(svg) => Self::fixed(format!("<figure>{svg}</figure>")),
            Part::Figures(all) => {
                around("<div class=\"figures\">", "", "</div>").with("pictures", all.iter().map(figure))
            }
            Part::Difference(_) => Self::default(),
            Part::Links(links) => around("<nav>", " ", "</nav>").with("links", links.iter().map(link)),
            Part::Views(pieces) => around("<script type=\"application/json\" class=\"views\">[", ",\n", "]</script>")
                .with("", pieces.iter().map(|piece| for_script(piece))),
        }
    }

    fn need(&self) -> Need {
        let pieces = self.pieces.iter().map(|piece| piece.len() + 2).sum();
        Need { fixed: self.open.len() + self.close.len() + NOTE_BYTES, pieces }
    }

    fn markup(&self, room: usize, whole: &str) -> String {
        let kept = room::first(self.pieces.iter().map(String::as_str), room);
        let [lost, all] = [self.count - kept.len(), self.count].map(|count| number(count as u64));
        let note = match self.noun {
            _ if kept.len() == self.count => String::new(),
            "" => left_out(VIEWS, "the page or timeline.json of a report with fewer --frames"),
            noun => left_out(&format!("the {lost} of these {all} {noun} that matter least"), whole),
        };
        format!("{}{}{}{note}\n", self.open, kept.join(self.separator), self.close)
    }
}

const VIEWS: &str = "some breakdowns of frames and some executions of calls, from the cheapest up";

fn left_out(what: &str, whole: &str) -> String {
    format!("<p class=\"left-out\">To stay under 20 MB, this page left out {what}. See {}.</p>", markup(whole))
}

pub fn page(title: &str, parts: &[Part], whole: &str) -> String {
    let blocks: Vec<_> = parts.par_iter().enumerate().map(|(index, part)| Block::new(index, part, whole)).collect();
    let rooms = room::share(&blocks.iter().map(Block::need).collect::<Vec<_>>());
    let mut body: String = blocks.iter().zip(&rooms).map(|(block, &room)| block.markup(room, whole)).collect();
    let mut contents = String::from("<nav>");
    for (index, part) in parts[..rooms.len()].iter().enumerate() {
        if let Part::Heading(text) = part {
            let short: String = shortened(&clipped(text), 40).chars().take(64).collect();
            contents += &format!("<a href=\"#part-{index}\">{}</a> ", markup(&short));
        }
    }
    contents += "</nav>";
    if rooms.len() < parts.len() {
        let count = parts[rooms.len()..].iter().filter(|part| matches!(part, Part::Heading(_))).count();
        let note = left_out(&format!("its end, with {} headings", number(count as u64)), whole);
        contents += &note;
        body += &note;
    }
    let (title, style) = (prose(title), include_str!("page.css"));
    let script = concat!("\"use strict\";\n{\n", include_str!("page.js"), include_str!("digging.js"), "}\n");
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n<h1>{title}</h1>\n\
             {contents}\n{body}<script>\n{script}</script>\n</body>\n</html>\n"
    )
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("text and numbers serialise")
}

fn item((text, view): &(String, Option<View>)) -> String {
    match view {
        Some(view) => format!("<li><button class=\"opens\" data-view={}>{}</button></li>", json(view), prose(text)),
        None => format!("<li>{}</li>", prose(text)),
    }
}

fn figure(figure: &Figure) -> String {
    let ([width, height], title) = (figure.fitted([320, 240]), prose(&figure.title));
    let notes: String = figure.notes.iter().map(|note| format!("<small>{}</small>", prose(&cell_text(note)))).collect();
    format!(
        "<figure><img src=\"{}\" width=\"{width}\" height=\"{height}\" alt=\"{title}\">\
         <figcaption><b>{}</b><span>{title}</span>{notes}</figcaption></figure>",
        figure.address(),
        prose(&figure.lead),
    )
}

fn link((text, path): &(String, String)) -> String {
    format!("<a href=\"./{}\">{}</a>", percent_encoding::utf8_percent_encode(path, NOT_IN_PATH), prose(text))
}

/// The cells, and then the view if there is one.
fn row(cells: &[Cell], view: Option<View>) -> String {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Field<'a> {
        Text(Cow<'a, str>),
        Whole(&'a str, i64),
        Fraction(&'a str, f32),
        View(View),
    }
    let fields = cells.iter().map(|cell| match cell {
        Cell::Number(shown, value) if value.fract() == 0.0 => Field::Whole(shown, *value as i64),
        Cell::Number(shown, value) => Field::Fraction(shown, *value as f32),
        _ => Field::Text(cell_text(cell.shown())),
    });
    for_script(&json(&fields.chain(view.map(Field::View)).collect::<Vec<_>>()))
}

/// All of a table that comes before its rows.
fn section(table: &Table) -> String {
    let header = |(index, name): (usize, &String)| {
        let class = if table.is_numeric(index) { " class=\"number\"" } else { "" };
        format!("<th{class}><button>{}</button></th>", prose(name))
    };
    let headers: String = table.columns.iter().enumerate().map(header).collect();
    format!(
        "<section class=\"table\"><input type=\"search\" placeholder=\"Search\" aria-label=\"Search this table\">\
             <div><table><thead><tr>{headers}</tr></thead><tbody></tbody></table></div>\
             <p><output></output> <button class=\"more\">Show more</button></p>\
             <noscript>This table needs JavaScript.</noscript>\
             <script type=\"application/json\">["
    )
}
