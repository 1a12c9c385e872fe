//! Headings, sentences and tables that render as terminal text, Markdown or a page. Each renderer does its own
//! escaping, so whoever fills a document passes users' text as it is.

mod html;
mod plain;

use crate::text;
use vklap_format::Nanos;

#[derive(Default)]
pub struct Document {
    pub title: String,
    parts: Vec<Part>,
}

enum Part {
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    Table(Table),
    /// SVG that this crate drew. Only the page shows it.
    Picture(String),
    /// Text and a relative path. Only the page shows them.
    Links(Vec<(String, String)>),
}

pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    /// Rows that were left out to keep it short.
    omitted: usize,
}

pub enum Cell {
    Text(String),
    /// As shown, and the value to sort by.
    Number(String, f64),
    Empty,
}

impl Cell {
    pub fn time(nanos: Nanos) -> Self {
        Self::Number(text::nanos(nanos), nanos.0 as f64)
    }

    pub fn share(share: f64) -> Self {
        Self::Number(text::percent(share), share)
    }

    pub fn change(share: f64) -> Self {
        Self::Number(text::change(share), share)
    }

    pub fn count(count: u64) -> Self {
        Self::Number(text::number(count), count as f64)
    }

    fn shown(&self) -> &str {
        match self {
            Self::Text(shown) | Self::Number(shown, _) => shown,
            Self::Empty => "",
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Option<Cell>> for Cell {
    fn from(cell: Option<Cell>) -> Self {
        cell.unwrap_or(Self::Empty)
    }
}

impl Table {
    /// The first `limit` of `items`, a row each. A column with nothing in it is left out.
    pub fn new<'a, T>(
        columns: &[impl AsRef<str>],
        items: &'a [T],
        limit: usize,
        row: impl Fn(&'a T) -> Vec<Cell>,
    ) -> Self {
        let mut rows: Vec<_> = items.iter().take(limit).map(row).collect();
        let mut columns: Vec<_> = columns.iter().map(|column| column.as_ref().to_owned()).collect();
        for column in (0..columns.len()).rev() {
            if rows.iter().all(|row| row[column].shown().is_empty()) {
                columns.remove(column);
                rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        Self { columns, omitted: items.len() - rows.len(), rows }
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Number(..)))
    }
}

impl Document {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), parts: Vec::new() }
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.parts.push(Part::Heading(text.into()));
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.parts.push(Part::Paragraph(text.into()));
    }

    /// Adds nothing for no items. An empty heading is left out.
    pub fn list(&mut self, heading: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.section(heading, Part::List(items));
        }
    }

    pub fn warnings(&mut self, warnings: &[String]) {
        self.list("", warnings.iter().map(|warning| format!("Warning: {warning}")).collect());
    }

    /// Adds nothing for no rows. An empty heading is left out.
    pub fn table(&mut self, heading: &str, table: Table) {
        if !table.rows.is_empty() {
            self.section(heading, Part::Table(table));
        }
    }

    pub fn picture(&mut self, svg: String) {
        self.parts.push(Part::Picture(svg));
    }

    pub fn links(&mut self, links: Vec<(String, String)>) {
        self.parts.push(Part::Links(links));
    }

    fn section(&mut self, heading: &str, part: Part) {
        if !heading.is_empty() {
            self.heading(heading);
        }
        self.parts.push(part);
    }
}
