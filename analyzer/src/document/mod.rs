//! Headings, sentences and tables that render as terminal text, Markdown or a page. Each renderer does its own
//! escaping, so whoever fills a document passes users' text as it is.

mod html;
mod part;
mod plain;
mod room;

pub use html::{cell_text, clipped};
pub use part::{Cell, Figure, Table, View};
pub use room::PAGE_BYTES;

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
        self.opening_list(heading, items.into_iter().map(|item| (item, None)).collect());
    }

    /// The same, with what each item opens on the page.
    pub fn opening_list(&mut self, heading: &str, items: Vec<(String, Option<View>)>) {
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

    pub fn figures(&mut self, figures: Vec<Figure>) {
        self.parts.push(Part::Figures(figures));
    }

    pub fn difference(&mut self, lines: Vec<String>) {
        self.parts.push(Part::Difference(lines));
    }

    pub fn links(&mut self, links: Vec<(String, String)>) {
        self.parts.push(Part::Links(links));
    }

    /// For the tables and lists from here on. `digging.js` says what the pieces hold.
    pub fn views(&mut self, pieces: Vec<String>) {
        self.parts.push(Part::Views(pieces));
    }

    pub fn terminal(&self) -> String {
        plain::terminal(&self.title, &self.parts)
    }

    pub fn markdown(&self) -> String {
        plain::markdown(&self.title, &self.parts)
    }

    /// Under 20 MB. For what it leaves out, it sends the reader to the file `whole`.
    pub fn html(&self, whole: &str) -> String {
        html::page(&self.title, &self.parts, whole)
    }

    fn section(&mut self, heading: &str, part: Part) {
        if !heading.is_empty() {
            self.heading(heading);
        }
        self.parts.push(part);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_of_countless_or_huge_parts_stays_under_20_mb() {
        let mut document = Document::new("&".repeat(5_000_000));
        document.picture("x".repeat(25_000_000));
        document.paragraph("&".repeat(5_000_000));
        document.list("", vec!["x".repeat(1000); 3]);
        for number in 0..40_000 {
            document.table(&format!("run {number}"), Table::new(&["Name"], &["row"], 1, |&row| vec![row.into()]));
        }
        let page = document.html("all.json");
        assert!(page.len() < 20_000_000, "{}", page.len());
        assert!(page.contains("left out a picture. See all.json.") && page.contains("left out its end"));
        assert_eq!(page.matches("<li>").count(), 3);
        assert!(page.contains(">run 1000<") && !page.contains(">run 39999<"));
    }
}
