//! Headings, sentences and tables that render as terminal text, Markdown or a page. Each renderer does its own
//! escaping, so whoever fills a document passes users' text as it is.

mod html;
mod part;
mod plain;

pub use part::{Cell, Table};

use part::Part;

#[derive(Default)]
pub struct Document {
    pub title: String,
    parts: Vec<Part>,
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

    pub fn terminal(&self) -> String {
        plain::terminal(&self.title, &self.parts)
    }

    pub fn markdown(&self) -> String {
        plain::markdown(&self.title, &self.parts)
    }

    pub fn html(&self) -> String {
        html::page(&self.title, &self.parts)
    }

    fn section(&mut self, heading: &str, part: Part) {
        if !heading.is_empty() {
            self.heading(heading);
        }
        self.parts.push(part);
    }
}
