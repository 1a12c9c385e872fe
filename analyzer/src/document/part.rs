//! What a document is made of.

use crate::text;
use base64::prelude::*;
use vklap_format::{FrameNumber, Nanos, results::SiteId};

/// No page has room for more.
const MOST_ROWS: usize = 200_000;

pub enum Part {
    Heading(String),
    Paragraph(String),
    List(Vec<(String, Option<View>)>),
    Table(Table),
    /// SVG that this crate drew. Only the page shows it.
    Picture(String),
    /// Only the page shows them.
    Figures(Vec<Figure>),
    /// The lines of a unified diff. A page does not show them.
    Difference(Vec<String>),
    /// Text and a relative path. Only the page shows them.
    Links(Vec<(String, String)>),
    /// The JSON from which the page makes the views that later parts open. A page may keep only the first pieces.
    Views(Vec<String>),
}

/// A program's picture, with its caption.
pub struct Figure {
    pub png: Vec<u8>,
    /// Only their proportion counts.
    pub size: [u32; 2],
    pub lead: String,
    pub title: String,
    pub notes: Vec<String>,
}

impl Figure {
    pub fn address(&self) -> String {
        format!("data:image/png;base64,{}", BASE64_STANDARD.encode(&self.png))
    }

    /// Its size when it is as large as `room` allows.
    pub fn fitted(&self, room: [i32; 2]) -> [i32; 2] {
        let size = self.size.map(|side| f64::from(side.max(1)));
        let scale = f64::min(f64::from(room[0]) / size[0], f64::from(room[1]) / size[1]);
        size.map(|side| ((side * scale).round() as i32).max(1))
    }
}

/// What a row or an item opens on the page.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// Its breakdown.
    Frame(FrameNumber),
    /// Its executions.
    Site(SiteId),
    /// Those of all the calls in a row of the breakdown, by its index.
    Group(usize),
}

impl serde::Serialize for View {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Frame(frame) => serializer.collect_str(&format_args!("f{}", frame.0)),
            Self::Site(site) => serializer.collect_str(&format_args!("s{}", site.0)),
            Self::Group(row) => serializer.collect_str(&format_args!("g{row}")),
        }
    }
}

/// The rows that matter most come first, since a page may keep only those.
pub struct Table {
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
    /// Rows that were left out to keep it short.
    pub(super) omitted: usize,
    /// By row, or empty.
    pub(super) views: Vec<Option<View>>,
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

    pub(super) fn shown(&self) -> &str {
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
        let mut rows: Vec<_> = items.iter().take(limit.min(MOST_ROWS)).map(row).collect();
        let mut columns: Vec<_> = columns.iter().map(|column| column.as_ref().to_owned()).collect();
        for column in (0..columns.len()).rev() {
            if rows.iter().all(|row| row[column].shown().is_empty()) {
                columns.remove(column);
                rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        Self { columns, omitted: items.len() - rows.len(), rows, views: Vec::new() }
    }

    /// Gives the rows their views. The page puts rows that open frames in the order of those.
    pub fn opening(self, views: impl Iterator<Item = Option<View>>) -> Self {
        Self { views: views.take(self.rows.len()).collect(), ..self }
    }

    pub(super) fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Number(..)))
    }
}
