//! A document for the terminal, and as Markdown.

use super::{Document, Part, Table};
use crate::text::{inert, markdown, number, shortened};
use unicode_width::UnicodeWidthStr;

const TERMINAL_CELL: usize = 56;
const MARKDOWN_CELL: usize = 120;

impl Document {
    pub fn terminal(&self) -> String {
        let mut lines = vec![inert(&self.title)];
        for part in &self.parts {
            match part {
                Part::Heading(text) => lines.extend([String::new(), inert(text)]),
                Part::Paragraph(text) => lines.push(inert(text)),
                Part::List(items) => lines.extend(items.iter().map(|item| format!("  {}", inert(item)))),
                Part::Table(table) => lines.extend(table.aligned().into_iter().chain(table.rest())),
                Part::Picture(_) | Part::Links(_) => {}
            }
        }
        lines.join("\n")
    }

    pub fn markdown(&self) -> String {
        let mut blocks = vec![format!("## {}", markdown(&self.title))];
        for part in &self.parts {
            match part {
                Part::Heading(text) => blocks.push(format!("### {}", markdown(text))),
                Part::Paragraph(text) => blocks.push(markdown(text)),
                Part::List(items) => {
                    blocks
                        .push(items.iter().map(|item| format!("- {}", markdown(item))).collect::<Vec<_>>().join("\n"));
                }
                Part::Table(table) => blocks.extend([table.markdown()].into_iter().chain(table.rest())),
                Part::Picture(_) | Part::Links(_) => {}
            }
        }
        blocks.join("\n\n") + "\n"
    }
}

impl Table {
    /// The header, then the rows.
    fn cells(&self, columns: usize) -> Vec<Vec<String>> {
        let header = self.columns.iter().map(|column| shortened(column, columns)).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(|cell| shortened(cell.shown(), columns)).collect());
        [header].into_iter().chain(rows).collect()
    }

    fn rest(&self) -> Option<String> {
        (self.omitted > 0).then(|| format!("… and {} more.", number(self.omitted as u64)))
    }

    fn aligned(&self) -> Vec<String> {
        let cells = self.cells(TERMINAL_CELL);
        let mut lines = vec![String::new(); cells.len()];
        for column in 0..self.columns.len() {
            let width = cells.iter().map(|row| row[column].width()).max().unwrap_or(0);
            let numeric = self.is_numeric(column);
            for (line, row) in lines.iter_mut().zip(&cells) {
                let (cell, padding) = (row[column].as_str(), " ".repeat(width - row[column].width()));
                line.extend(if numeric { ["  ", &padding, cell] } else { ["  ", cell, &padding] });
            }
        }
        lines.into_iter().map(|line| line.trim_end().to_owned()).collect()
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let escaped = |row: &Vec<String>| line(row.iter().map(|cell| markdown(cell)).collect());
        let mut lines: Vec<_> = self.cells(MARKDOWN_CELL).iter().map(escaped).collect();
        let rule = (0..self.columns.len()).map(|column| if self.is_numeric(column) { "--:" } else { "---" }.to_owned());
        lines.insert(1, line(rule.collect()));
        lines.join("\n")
    }
}
